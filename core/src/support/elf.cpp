#include "support/elf.h"

#include <elf.h>

#include <cstring>

#include "support/text.h"

namespace kiln {

bool is_uncompressed_elf(std::string_view bytes) {
  Elf64_Ehdr header{};
  if (bytes.size() < sizeof header || !starts_with(bytes, "\177ELF\2\1")) return false;
  std::memcpy(&header, bytes.data(), sizeof header);
  Elf64_Shdr section{};
  if (header.e_shnum == 0 || header.e_shoff > bytes.size() ||
      header.e_shnum > (bytes.size() - header.e_shoff) / sizeof section)
    return false;
  for (std::size_t i = 0; i < header.e_shnum; ++i) {
    std::memcpy(&section, bytes.data() + header.e_shoff + i * sizeof section, sizeof section);
    if ((section.sh_flags & SHF_COMPRESSED) != 0) return false;
  }
  return !contains(bytes, ".zdebug_");
}

}  // namespace kiln
