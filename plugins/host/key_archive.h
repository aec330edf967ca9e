#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kiln::host {

/// An archive of the objects of a kernel's keys, in which each key has its own copy of what is inline.
/// The linker would keep one copy for all, though an inline function or a template may depend on the key.
/// It has no index, so it must be linked whole.
std::string archive_of_keys(const std::vector<std::uint64_t>& keys, std::vector<std::string> objects);

}  // namespace kiln::host
