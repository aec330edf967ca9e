#pragma once

#include <elf.h>

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::host {

/// A 64-bit ELF object in this machine's byte order, whose symbols can be renamed. libelf would do, but every
/// build would have to load it. Throws Error if the object is damaged.
class ObjectFile {
 public:
  struct Symbol {
    std::size_t index;
    std::string name;
    bool is_local;
    bool is_variable;  ///< It is data that the program may write to.
    std::uint64_t size;
    std::string_view initial_value;  ///< Of data, less the zeros at its end. An address is left as zeros.
  };
  /// Of the groups that have one name, the linker keeps the first.
  struct Group {
    Symbol name;
    std::vector<Symbol> definitions;  ///< Those that are not local.
  };

  static bool can_read(std::string_view image);
  explicit ObjectFile(std::string image);
  ObjectFile(const ObjectFile&) = delete;
  ObjectFile& operator=(const ObjectFile&) = delete;

  std::vector<Group> groups() const;
  /// The weak data that is in no group.
  std::vector<Symbol> weak_data() const;
  /// What each address in a symbol's value points at, by its offset there: a name, or a quoted text. It is
  /// empty if that has no name which another object would give it too.
  std::map<std::uint64_t, std::string> addresses_in(const Symbol& data) const;
  /// Of a shared library.
  std::set<std::string> exports() const;
  /// Also keeps the symbol from being exported. All else in the object refers to it by its index.
  void rename(const Symbol& symbol, const std::string& name);
  std::string image() &&;

 private:
  std::string_view bytes(std::uint64_t offset, std::uint64_t size) const;
  template <typename T>
  T item(const Elf64_Shdr& table, std::size_t index) const;
  template <typename T>
  void set_item(const Elf64_Shdr& table, std::size_t index, const T& value);
  Elf64_Shdr section(std::size_t index) const { return item<Elf64_Shdr>(sections_, index); }
  std::size_t section_of(std::size_t symbol) const;
  Symbol symbol(std::size_t index) const;
  std::string target_of(const Elf64_Rela& address) const;

  std::string image_;
  // Each is given as the place of a table.
  Elf64_Shdr sections_{};
  Elf64_Shdr symbols_{};
  Elf64_Shdr large_section_numbers_{};
  std::string_view section_names_;
  std::string symbol_names_;
};

}  // namespace kiln::host
