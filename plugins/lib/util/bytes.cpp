#include "util/bytes.h"

#include <fstream>

#include "kiln/error.h"

namespace kiln::util {

std::string read_file(const std::filesystem::path& file, std::uintmax_t limit) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(file, error);
  if (error) throw Error(ErrorKind::io, "cannot read " + file.string() + ": " + error.message());
  if (size > limit)
    throw Error(ErrorKind::io, file.string() + " is past the limit of " + std::to_string(limit) + " bytes");
  std::string text(size, '\0');
  if (!std::ifstream(file, std::ios::binary).read(text.data(), static_cast<std::streamsize>(size)))
    throw Error(ErrorKind::io, "cannot read " + file.string());
  return text;
}

}  // namespace kiln::util
