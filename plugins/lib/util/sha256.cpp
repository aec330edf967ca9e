#include "util/sha256.h"

// The EVP interface takes 2 ms to set up in each process; this older one takes nothing.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include <array>
#include <iomanip>
#include <sstream>

namespace kiln::cann {

std::string sha256(std::string_view bytes) {
  SHA256_CTX context;
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256_Init(&context);
  SHA256_Update(&context, bytes.data(), bytes.size());
  SHA256_Final(digest.data(), &context);
  std::ostringstream text;
  text << std::hex << std::setfill('0');
  for (const unsigned byte : digest) text << std::setw(2) << byte;
  return text.str();
}

}  // namespace kiln::cann
