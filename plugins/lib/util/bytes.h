#pragma once

#include <cstdint>
#include <cstring>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace kiln::util {

/// Throws an io Error if it cannot be read, or has more than `limit` bytes.
std::string read_file(const std::filesystem::path& file, std::uintmax_t limit = UINTMAX_MAX);

/// Nothing if that part does not lie wholly in `bytes`. Both numbers may come from a damaged file.
inline std::optional<std::string_view> slice(std::string_view bytes, std::uint64_t offset,
                                             std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) return std::nullopt;
  return bytes.substr(offset, size);
}

/// The same for a number or a plain struct, which need not be aligned.
template <typename T>
std::optional<T> read_at(std::string_view bytes, std::uint64_t offset) {
  if (!slice(bytes, offset, sizeof(T))) return std::nullopt;
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

}  // namespace kiln::util
