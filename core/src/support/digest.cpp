#include "support/digest.h"

#include <fcntl.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <cerrno>

#include "support/file.h"

namespace kiln {

Digest Digest::of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

Digest Digest::of_stream(int fd) {
  XXH3_state_t state{};
  XXH3_128bits_reset(&state);
  std::array<char, 65536> buffer;
  while (const ssize_t count = TEMP_FAILURE_RETRY(::read(fd, buffer.data(), buffer.size()))) {
    if (count < 0) return {};
    XXH3_128bits_update(&state, buffer.data(), static_cast<std::size_t>(count));
  }
  const XXH128_hash_t hash = XXH3_128bits_digest(&state);
  return {hash.low64, hash.high64};
}

Digest Digest::of_file(const std::string& path) {
  return of_stream(Fd::open(path, O_RDONLY).get());
}

std::string Digest::hex() const {
  std::string text(32, '0');
  for (std::size_t i = 0; i < text.size(); ++i) {
    text[i] = "0123456789abcdef"[((i < 16 ? high : low) >> (60 - 4 * (i % 16))) & 15];
  }
  return text;
}

}  // namespace kiln
