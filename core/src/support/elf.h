#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

/// Whether `bytes` are a 64-bit little-endian ELF file with no compressed section, so that a search finds
/// each of its strings.
bool is_uncompressed_elf(std::string_view bytes);

/// The names that a 64-bit little-endian shared library defines for others, sorted. Nothing for any other
/// kind of file, or for one with no table of sections.
std::optional<std::vector<std::string>> exported_symbols(std::string_view library);

/// A 64-bit little-endian object with each section's and symbol's name passed through `rename`. Its layout
/// depends on nothing else, so two objects that differ only in layout give equal bytes. Nothing for any other
/// kind of file.
std::optional<std::string> with_renamed_symbols(std::string_view object,
                                                const std::function<std::string(std::string_view)>& rename);

}  // namespace kiln
