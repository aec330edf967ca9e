// SHA-256 and zstd, for the objects of a shared cache.

#include <zstd.h>

#include "kiln/remote_storage.h"
#include "util/sha256.h"

namespace kiln::storage {
namespace {

class Codec final : public RemoteCodec {
 public:
  std::string hash(std::string_view bytes) const override { return util::sha256(bytes); }

  std::string compress(std::string_view bytes) const override {
    std::string packed(ZSTD_compressBound(bytes.size()), '\0');
    const std::size_t size =
        ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), ZSTD_CLEVEL_DEFAULT);
    if (ZSTD_isError(size) != 0)
      throw Error(ErrorKind::io, std::string("cannot compress a result: ") + ZSTD_getErrorName(size));
    packed.resize(size);
    return packed;
  }

  std::optional<std::string> decompress(std::string_view packed, std::size_t max_size) const override {
    // The codes for a bad frame and for an unknown size are past any limit.
    const unsigned long long size = ZSTD_getFrameContentSize(packed.data(), packed.size());
    if (size > max_size) return std::nullopt;
    std::string bytes(size, '\0');
    if (ZSTD_decompress(bytes.data(), bytes.size(), packed.data(), packed.size()) != size)
      return std::nullopt;
    return bytes;
  }
};

}  // namespace
}  // namespace kiln::storage

KILN_PLUGIN(RemoteCodec, kiln::storage::Codec);
