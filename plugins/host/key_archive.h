#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kiln::host {

/// An archive of the objects of a kernel's keys, in which each key has its own inline functions and
/// constants. The linker would keep one copy for all, though they may depend on the key. Inline variables
/// stay shared, as in any program, so it throws Error if one differs between keys. It has no index, and must
/// be linked whole.
std::string archive_of_keys(const std::vector<std::uint64_t>& keys, const std::vector<std::string>& objects);

/// One member of that archive.
std::string object_of_key(std::uint64_t key, const std::string& object);

}  // namespace kiln::host
