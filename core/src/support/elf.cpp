#include "support/elf.h"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <vector>

#include "support/text.h"

namespace kiln {
namespace {

template <typename T>
std::vector<T> items_in(std::string_view bytes) {
  std::vector<T> items(bytes.size() / sizeof(T));
  if (!items.empty()) std::memcpy(items.data(), bytes.data(), items.size() * sizeof(T));
  return items;
}

template <typename T>
std::string_view bytes_of(const T* items, std::size_t count) {
  return {reinterpret_cast<const char*>(items), count * sizeof(T)};
}

struct Tables {
  Elf64_Ehdr header;
  std::vector<Elf64_Shdr> sections;
};

std::optional<Tables> tables_of(std::string_view bytes) {
  if (bytes.size() < sizeof(Elf64_Ehdr) || !starts_with(bytes, "\177ELF\2\1")) return std::nullopt;
  const Elf64_Ehdr header = items_in<Elf64_Ehdr>(bytes.substr(0, sizeof header)).front();
  const std::size_t size = header.e_shnum * sizeof(Elf64_Shdr);
  if (size == 0 || header.e_shoff > bytes.size() || size > bytes.size() - header.e_shoff) return std::nullopt;
  return Tables{header, items_in<Elf64_Shdr>(bytes.substr(header.e_shoff, size))};
}

}  // namespace

bool is_uncompressed_elf(std::string_view bytes) {
  const std::optional<Tables> tables = tables_of(bytes);
  const auto is_compressed = [](const Elf64_Shdr& section) {
    return (section.sh_flags & SHF_COMPRESSED) != 0;
  };
  return tables && std::none_of(tables->sections.begin(), tables->sections.end(), is_compressed) &&
         !contains(bytes, ".zdebug_");
}

std::optional<std::vector<std::string>> exported_symbols(std::string_view library) {
  const std::optional<Tables> tables = tables_of(library);
  if (!tables || tables->header.e_type != ET_DYN) return std::nullopt;
  const auto contents = [&](const Elf64_Shdr& section) {
    return library.substr(std::min<std::size_t>(section.sh_offset, library.size()), section.sh_size);
  };
  std::vector<std::string> exported;
  for (const Elf64_Shdr& section : tables->sections) {
    if (section.sh_type != SHT_DYNSYM || section.sh_link >= tables->sections.size()) continue;
    const std::string names(contents(tables->sections[section.sh_link]));
    for (const Elf64_Sym& symbol : items_in<Elf64_Sym>(contents(section))) {
      if (symbol.st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) != STB_LOCAL &&
          symbol.st_name < names.size())
        exported.emplace_back(names.c_str() + symbol.st_name);
    }
  }
  std::sort(exported.begin(), exported.end());
  return exported;
}

std::optional<std::string> with_renamed_symbols(std::string_view object,
                                                const std::function<std::string(std::string_view)>& rename) {
  std::optional<Tables> tables = tables_of(object);
  if (!tables || tables->header.e_type != ET_REL || tables->header.e_phnum != 0) return std::nullopt;
  Elf64_Ehdr& header = tables->header;
  std::vector<Elf64_Shdr>& sections = tables->sections;
  std::vector<std::string> contents;
  for (const Elf64_Shdr& section : sections) {
    const bool has_bytes = section.sh_type != SHT_NOBITS;
    if (has_bytes &&
        (section.sh_offset > object.size() || section.sh_size > object.size() - section.sh_offset))
      return std::nullopt;
    contents.emplace_back(has_bytes ? object.substr(section.sh_offset, section.sh_size) : "");
  }

  std::map<std::size_t, std::string> new_names;  // By the number of their table.
  bool is_damaged = false;
  const auto move_name = [&](std::size_t table, Elf64_Word& place) {
    is_damaged = is_damaged || table >= contents.size() || place >= contents[table].size();
    if (is_damaged || place == 0) return;
    std::string& names = new_names.try_emplace(table, 1, '\0').first->second;
    const std::string name = rename(contents[table].c_str() + place);
    place = static_cast<Elf64_Word>(names.size());
    names.append(name).append(1, '\0');
  };
  for (std::size_t i = 0; i < sections.size(); ++i) {
    move_name(header.e_shstrndx, sections[i].sh_name);
    if (sections[i].sh_type != SHT_SYMTAB) continue;
    std::vector<Elf64_Sym> symbols = items_in<Elf64_Sym>(contents[i]);
    for (Elf64_Sym& symbol : symbols) move_name(sections[i].sh_link, symbol.st_name);
    contents[i] = bytes_of(symbols.data(), symbols.size());
  }
  if (is_damaged) return std::nullopt;
  for (auto& [table, names] : new_names) {
    sections[table].sh_size = names.size();
    contents[table] = std::move(names);
  }

  // A linker copies each section of an object, so its place in the file need only suit the tables' fields.
  std::string result(sizeof header, '\0');
  const auto place = [&](std::string_view bytes) {
    constexpr std::size_t kAlignment = 16;
    result.resize((result.size() + kAlignment - 1) / kAlignment * kAlignment);
    return result.append(bytes).size() - bytes.size();
  };
  for (std::size_t i = 1; i < sections.size(); ++i) sections[i].sh_offset = place(contents[i]);
  header.e_shoff = place(bytes_of(sections.data(), sections.size()));
  return result.replace(0, sizeof header, bytes_of(&header, 1));
}

}  // namespace kiln
