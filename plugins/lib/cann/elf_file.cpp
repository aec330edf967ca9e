#include "cann/elf_file.h"

#include <endian.h>
#include <gelf.h>

#include <memory>

#include "kiln/error.h"
#include "util/bytes.h"

namespace kiln::cann {
namespace {

void add_global_definitions(Elf* elf, Elf_Scn* table, const GElf_Shdr& header, ElfFile& file) {
  Elf_Data* data = elf_getdata(table, nullptr);
  GElf_Sym symbol;
  for (int index = 0; gelf_getsym(data, index, &symbol) != nullptr; ++index) {
    if (GELF_ST_BIND(symbol.st_info) == STB_LOCAL || symbol.st_shndx == SHN_UNDEF) continue;
    if (const char* name = elf_strptr(elf, header.sh_link, symbol.st_name))
      file.global_definitions.insert(name);
    file.has_global_variables |= GELF_ST_TYPE(symbol.st_info) == STT_OBJECT;
  }
}

}  // namespace

std::optional<std::uint64_t> ElfFile::Section::first_word() const {
  const auto word = util::read_at<std::uint64_t>(bytes, 0);
  return word ? std::optional(le64toh(*word)) : std::nullopt;
}

ElfFile::ElfFile(std::string_view image, const std::string& what) {
  const auto require = [&](bool sound) {
    if (!sound) throw Error(ErrorKind::toolchain, what + " is no ELF file, or is damaged");
  };
  // libelf wants a buffer that it may write to.
  std::string buffer(image);
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(buffer.data(), buffer.size()), elf_end);
  std::size_t names = 0;
  require(elf_kind(elf.get()) == ELF_K_ELF && elf_getshdrstrndx(elf.get(), &names) == 0 &&
          elf_getscn(elf.get(), names) != nullptr);

  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header;
    require(gelf_getshdr(section, &header) != nullptr);
    if (header.sh_type == SHT_NOBITS) continue;
    const char* name = elf_strptr(elf.get(), names, header.sh_name);
    const auto bytes = util::slice(image, header.sh_offset, header.sh_size);
    require(name != nullptr && bytes);
    sections.push_back({name, bytes.value_or("")});
    if (header.sh_type == SHT_SYMTAB) add_global_definitions(elf.get(), section, header, *this);
  }
}

}  // namespace kiln::cann
