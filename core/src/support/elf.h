#pragma once

#include <string_view>

namespace kiln {

/// Whether `bytes` are a 64-bit little-endian ELF file with no compressed section, so that a search finds
/// each of its strings.
bool is_uncompressed_elf(std::string_view bytes);

}  // namespace kiln
