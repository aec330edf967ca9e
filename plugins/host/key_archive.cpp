#include "host/key_archive.h"

#include <elf.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <set>
#include <string_view>
#include <unordered_set>

#include "kiln/error.h"

namespace kiln::host {
namespace {

bool is_native_object(std::string_view image) {
  constexpr char kByteOrder = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB;
  return image.size() >= sizeof(Elf64_Ehdr) && image.substr(0, SELFMAG) == ELFMAG &&
         image[EI_CLASS] == ELFCLASS64 && image[EI_DATA] == kByteOrder;
}

/// Compilers also put helpers of their own in groups, under reserved names, and count on there being one.
bool is_users(std::string_view name) {
  return name.substr(0, 2) == "_Z" || (name.substr(0, 1) != "_" && name.find('.') == std::string_view::npos);
}

/// Renames symbols of a native object in place. All else in it refers to them by number.
class SymbolRenamer {
 public:
  explicit SymbolRenamer(std::string& image) : image_(image), header_(read<Elf64_Ehdr>(0)) {}

  /// Adds `suffix` to each inline definition whose name is `taken`, and takes the other names.
  void rename(std::unordered_set<std::string>& taken, const std::string& suffix) {
    const std::size_t count = header_.e_shnum != 0 ? header_.e_shnum : section(0).sh_size;
    Elf64_Shdr table{};
    for (std::size_t index = 0; index < count; ++index) {
      const Elf64_Shdr each = section(index);
      if (each.sh_type == SHT_SYMTAB) table = each;
      if (each.sh_type == SHT_GROUP) signatures_.insert(each.sh_info);
    }
    Elf64_Shdr strings = section(table.sh_link);
    std::string names(bytes(strings.sh_offset, strings.sh_size));
    for (std::size_t index = 0; index < table.sh_size / sizeof(Elf64_Sym); ++index) {
      const std::size_t place = table.sh_offset + index * sizeof(Elf64_Sym);
      auto symbol = read<Elf64_Sym>(place);
      if (!is_merged_by_name(symbol, index) || symbol.st_name >= names.size()) continue;
      const std::string name = &names[symbol.st_name];
      if (!is_users(name) || taken.insert(name).second) continue;
      symbol.st_name = static_cast<Elf64_Word>(names.size());
      names.append(name).append(suffix).append(1, '\0');
      if (ELF64_ST_BIND(symbol.st_info) != STB_LOCAL) symbol.st_other = STV_HIDDEN;
      write(place, symbol);
    }
    if (names.size() == strings.sh_size) return;
    strings.sh_offset = image_.size();
    strings.sh_size = names.size();
    write(header_.e_shoff + table.sh_link * sizeof strings, strings);
    image_ += names;
  }

 private:
  bool is_merged_by_name(const Elf64_Sym& symbol, std::size_t index) const {
    if (symbol.st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol.st_info) == STT_SECTION) return false;
    if (signatures_.count(index) != 0) return true;
    if (ELF64_ST_BIND(symbol.st_info) == STB_LOCAL || ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL)
      return false;
    // Only groups give an object so many sections that their numbers do not fit.
    if (symbol.st_shndx >= SHN_LORESERVE) return symbol.st_shndx == SHN_XINDEX;
    return (section(symbol.st_shndx).sh_flags & SHF_GROUP) != 0;
  }

  std::string_view bytes(std::uint64_t offset, std::uint64_t size) const {
    if (offset > image_.size() || size > image_.size() - offset)
      throw Error(ErrorKind::toolchain, "the compiler wrote a damaged object");
    return std::string_view(image_).substr(offset, size);
  }

  template <typename T>
  T read(std::uint64_t offset) const {
    T value;
    std::memcpy(&value, bytes(offset, sizeof value).data(), sizeof value);
    return value;
  }

  /// Only to a place that was read.
  template <typename T>
  void write(std::uint64_t offset, const T& value) {
    std::memcpy(&image_[offset], &value, sizeof value);
  }

  Elf64_Shdr section(std::size_t index) const {
    return read<Elf64_Shdr>(header_.e_shoff + index * sizeof(Elf64_Shdr));
  }

  std::string& image_;
  const Elf64_Ehdr header_;
  std::set<std::size_t> signatures_;  ///< The symbols that name groups.
};

void add_member(std::string& archive, const std::string& name, const std::string& contents) {
  std::array<char, 61> header{};
  std::snprintf(header.data(), header.size(), "%-16.16s%-12d%-6d%-6d%-8d%-10.10s`\n", name.c_str(), 0, 0, 0,
                644, std::to_string(contents.size()).c_str());
  archive.append(header.data()).append(contents).append(contents.size() % 2, '\n');
}

}  // namespace

std::string archive_of_keys(const std::vector<std::uint64_t>& keys, std::vector<std::string> objects) {
  std::unordered_set<std::string> taken;
  std::string long_names;
  std::string members;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const std::string key = std::to_string(keys[i]);
    // Demanglers and debuggers take such a suffix for a clone of the function.
    if (is_native_object(objects[i])) SymbolRenamer(objects[i]).rename(taken, ".key." + key);
    add_member(members, "/" + std::to_string(long_names.size()), objects[i]);
    long_names += "key_" + key + ".o/\n";
  }
  std::string archive = "!<arch>\n";
  add_member(archive, "//", long_names);
  return archive + members;
}

}  // namespace kiln::host
