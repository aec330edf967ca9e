#pragma once

#include <cstdint>
#include <string>
#include <vector>

// Questions about paths. Only their source file knows the library that answers them.

namespace kiln {

/// These follow links, and say no for a path that cannot be examined.
bool exists(const std::string& path);
bool is_file(const std::string& path);
bool is_folder(const std::string& path);
bool is_same_file(const std::string& a, const std::string& b);
bool is_link(const std::string& path);
/// 0 for a file that is missing.
std::uint64_t size_of_file(const std::string& path);

std::string working_folder();
std::string absolute_path(const std::string& path);
/// Without "." and "..", by its text alone.
std::string normal_path(const std::string& path);
/// Absolute, and without links as far as it exists.
std::string real_path(const std::string& path);
/// Empty if `path` is no link.
std::string link_target(const std::string& path);

/// The paths of a folder's entries, in no order; none if it cannot be read.
std::vector<std::string> entries_in(const std::string& folder);
/// The same at any depth. It follows no link.
std::vector<std::string> entries_below(const std::string& folder);
/// Removes what it can of a file, or of a folder with all that it holds.
void remove_tree(const std::string& path);

}  // namespace kiln
