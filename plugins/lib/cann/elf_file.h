#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::cann {

/// What kiln needs to know of an ELF file, for any machine.
struct ElfFile {
  struct Section {
    std::string name;
    std::string_view bytes;

    /// Its first eight bytes as a little-endian number, if it has that many.
    std::optional<std::uint64_t> first_word() const;
  };

  /// The sections point into `image`, which must outlive this. Throws an Error that names `what` if it is no
  /// sound ELF file.
  ElfFile(std::string_view image, const std::string& what);

  std::vector<Section> sections;
  std::set<std::string> global_definitions;
  bool has_global_variables = false;
};

}  // namespace kiln::cann
