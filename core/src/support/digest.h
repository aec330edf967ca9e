#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace kiln {

/// An XXH3-128 hash: quick, and safe against accidents but not against an adversary.
/// All zero stands for "nothing".
struct Digest {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  static Digest of(std::string_view bytes);
  /// Of all that is left to read from a file descriptor; nothing if reading fails.
  static Digest of_stream(int fd);
  static Digest of_file(const std::string& path);

  explicit operator bool() const { return low != 0 || high != 0; }
  bool operator==(const Digest& other) const { return low == other.low && high == other.high; }
  bool operator!=(const Digest& other) const { return !(*this == other); }
  std::string hex() const;
};

}  // namespace kiln

template <>
struct std::hash<kiln::Digest> {
  std::size_t operator()(const kiln::Digest& digest) const noexcept { return digest.low; }
};
