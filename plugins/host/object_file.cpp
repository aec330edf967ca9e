#include "host/object_file.h"

#include <cstring>
#include <unordered_map>

#include "kiln/error.h"
#include "util/bytes.h"
#include "util/text.h"

namespace kiln::host {
namespace {

template <typename T>
T require(std::optional<T> part) {
  if (!part) throw Error(ErrorKind::toolchain, "the compiler wrote a damaged object");
  return *part;
}

std::string_view name_at(std::string_view names, std::size_t offset) {
  require(util::slice(names, offset, 1));
  return names.substr(offset, names.find('\0', offset) - offset);
}

}  // namespace

bool ObjectFile::can_read(std::string_view image) {
  constexpr char kByteOrder = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB;
  return image.size() >= sizeof(Elf64_Ehdr) && image.substr(0, SELFMAG) == ELFMAG &&
         image[EI_CLASS] == ELFCLASS64 && image[EI_DATA] == kByteOrder;
}

std::string_view ObjectFile::bytes(std::uint64_t offset, std::uint64_t size) const {
  return require(util::slice(image_, offset, size));
}

template <typename T>
T ObjectFile::item(const Elf64_Shdr& table, std::size_t index) const {
  return require(util::read_at<T>(image_, table.sh_offset + index * sizeof(T)));
}

/// Only for an item that was read.
template <typename T>
void ObjectFile::set_item(const Elf64_Shdr& table, std::size_t index, const T& value) {
  std::memcpy(&image_[table.sh_offset + index * sizeof value], &value, sizeof value);
}

ObjectFile::ObjectFile(std::string image) : image_(std::move(image)) {
  const auto header = item<Elf64_Ehdr>({}, 0);
  sections_.sh_offset = header.e_shoff;
  // Section 0 holds the numbers that are too large for the header.
  sections_.sh_size = sizeof(Elf64_Shdr) * (header.e_shnum != 0 ? header.e_shnum : section(0).sh_size);
  for (std::size_t index = 0; index < sections_.sh_size / sizeof(Elf64_Shdr); ++index) {
    const Elf64_Shdr each = section(index);
    if (each.sh_type == SHT_SYMTAB) symbols_ = each;
    if (each.sh_type == SHT_SYMTAB_SHNDX) large_section_numbers_ = each;
  }
  const auto contents = [&](std::size_t index) {
    return bytes(section(index).sh_offset, section(index).sh_size);
  };
  section_names_ = contents(header.e_shstrndx != SHN_XINDEX ? header.e_shstrndx : section(0).sh_link);
  if (symbols_.sh_link != 0) symbol_names_ = contents(symbols_.sh_link);
}

/// 0 if it lies in none.
std::size_t ObjectFile::section_of(std::size_t symbol) const {
  const std::size_t number = item<Elf64_Sym>(symbols_, symbol).st_shndx;
  if (number == SHN_XINDEX) return item<Elf64_Word>(large_section_numbers_, symbol);
  return number < SHN_LORESERVE ? number : 0;
}

ObjectFile::Symbol ObjectFile::symbol(std::size_t index) const {
  const auto entry = item<Elf64_Sym>(symbols_, index);
  const Elf64_Shdr place = section(section_of(index));
  // Only the loader writes to these, which hold constants such as tables of virtual functions.
  const bool is_relocated_constant =
      boost::starts_with(name_at(section_names_, place.sh_name), ".data.rel.ro");
  Symbol symbol{index, std::string(name_at(symbol_names_, entry.st_name)),
                ELF64_ST_BIND(entry.st_info) == STB_LOCAL,
                (place.sh_flags & SHF_WRITE) != 0 && !is_relocated_constant, entry.st_size};
  if ((symbol.is_variable || ELF64_ST_TYPE(entry.st_info) == STT_OBJECT) && place.sh_type == SHT_PROGBITS) {
    const std::string_view value = bytes(place.sh_offset + entry.st_value, entry.st_size);
    symbol.initial_value = value.substr(0, value.find_last_not_of('\0') + 1);
  }
  return symbol;
}

std::vector<ObjectFile::Group> ObjectFile::groups() const {
  std::vector<Group> groups;
  std::unordered_map<std::size_t, std::size_t> group_of_section;
  for (std::size_t index = 0; index < sections_.sh_size / sizeof(Elf64_Shdr); ++index) {
    const Elf64_Shdr list = section(index);
    if (list.sh_type != SHT_GROUP) continue;
    // Its first word holds flags.
    for (std::size_t member = 1; member < list.sh_size / sizeof(Elf64_Word); ++member)
      group_of_section[item<Elf64_Word>(list, member)] = groups.size();
    groups.push_back({symbol(list.sh_info)});
  }
  // The local symbols come first.
  for (std::size_t index = symbols_.sh_info; index < symbols_.sh_size / sizeof(Elf64_Sym); ++index) {
    const auto group = group_of_section.find(section_of(index));
    if (group != group_of_section.end()) groups[group->second].definitions.push_back(symbol(index));
  }
  return groups;
}

std::vector<ObjectFile::Symbol> ObjectFile::weak_data() const {
  std::vector<Symbol> weak;
  for (std::size_t index = symbols_.sh_info; index < symbols_.sh_size / sizeof(Elf64_Sym); ++index) {
    const auto entry = item<Elf64_Sym>(symbols_, index);
    const std::uint64_t flags = section(section_of(index)).sh_flags;
    if (ELF64_ST_BIND(entry.st_info) == STB_WEAK &&
        (flags & (SHF_ALLOC | SHF_GROUP | SHF_EXECINSTR)) == SHF_ALLOC)
      weak.push_back(symbol(index));
  }
  return weak;
}

std::string ObjectFile::target_of(const Elf64_Rela& address) const {
  const std::size_t index = ELF64_R_SYM(address.r_info);
  const auto named = [&](const Elf64_Sym& entry, std::uint64_t offset) {
    const std::string name(name_at(symbol_names_, entry.st_name));
    // Compilers number what they make up.
    return name.find_first_of(".$") == std::string::npos ? name + "+" + std::to_string(offset) : "";
  };
  const auto base = item<Elf64_Sym>(symbols_, index);
  const std::uint64_t at = base.st_value + static_cast<std::uint64_t>(address.r_addend);
  if (ELF64_ST_BIND(base.st_info) != STB_LOCAL) return named(base, at - base.st_value);
  const std::size_t home = section_of(index);
  const Elf64_Shdr place = section(home);
  // An address inside a text or just past it comes as the text's own label and an offset.
  if ((place.sh_flags & SHF_STRINGS) != 0 && at < place.sh_size &&
      (ELF64_ST_TYPE(base.st_info) == STT_SECTION || address.r_addend == 0))
    return '"' + std::string(name_at(bytes(place.sh_offset, place.sh_size), at));
  // Just past one object may lie any other, so only functions are known by their place.
  if ((place.sh_flags & SHF_EXECINSTR) == 0) return "";
  std::vector<std::string> names;
  for (std::size_t other = 1; other < symbols_.sh_size / sizeof(Elf64_Sym); ++other) {
    const auto entry = item<Elf64_Sym>(symbols_, other);
    if (entry.st_value == at && entry.st_size != 0 && section_of(other) == home)
      names.push_back(named(entry, 0));
  }
  return names.size() == 1 ? names[0] : "";
}

std::map<std::uint64_t, std::string> ObjectFile::addresses_in(const Symbol& data) const {
  const std::uint64_t start = item<Elf64_Sym>(symbols_, data.index).st_value;
  const std::size_t home = section_of(data.index);
  std::map<std::uint64_t, std::string> addresses;
  for (std::size_t index = 0; index < sections_.sh_size / sizeof(Elf64_Shdr); ++index) {
    const Elf64_Shdr table = section(index);
    if (table.sh_type != SHT_RELA || table.sh_info != home) continue;
    for (std::size_t row = 0; row < table.sh_size / sizeof(Elf64_Rela); ++row) {
      const auto address = item<Elf64_Rela>(table, row);
      if (address.r_offset - start < data.size) addresses[address.r_offset - start] = target_of(address);
    }
  }
  return addresses;
}

std::set<std::string> ObjectFile::exports() const {
  std::set<std::string> exported;
  for (std::size_t index = 0; index < sections_.sh_size / sizeof(Elf64_Shdr); ++index) {
    const Elf64_Shdr table = section(index);
    if (table.sh_type != SHT_DYNSYM) continue;
    const std::string_view names = bytes(section(table.sh_link).sh_offset, section(table.sh_link).sh_size);
    for (std::size_t row = table.sh_info; row < table.sh_size / sizeof(Elf64_Sym); ++row) {
      const auto entry = item<Elf64_Sym>(table, row);
      if (entry.st_shndx != SHN_UNDEF) exported.emplace(name_at(names, entry.st_name));
    }
  }
  return exported;
}

void ObjectFile::rename(const Symbol& symbol, const std::string& name) {
  auto entry = item<Elf64_Sym>(symbols_, symbol.index);
  entry.st_name = static_cast<Elf64_Word>(symbol_names_.size());
  symbol_names_.append(name).append(1, '\0');
  // The other bits are the processor's.
  if (!symbol.is_local) entry.st_other = (entry.st_other & ~3U) | STV_HIDDEN;
  set_item(symbols_, symbol.index, entry);
}

/// The names have grown, so they move to the end.
std::string ObjectFile::image() && {
  Elf64_Shdr names = section(symbols_.sh_link);
  if (symbols_.sh_link == 0 || names.sh_size == symbol_names_.size()) return std::move(image_);
  names.sh_offset = image_.size();
  names.sh_size = symbol_names_.size();
  set_item(sections_, symbols_.sh_link, names);
  return std::move(image_) + symbol_names_;
}

}  // namespace kiln::host
