#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tensor/operator_settings.h"

namespace kiln::cann {

/// An entry of `tiling_keys`.
struct DeclaredKey {
  std::uint64_t value = 0;
  Value kernel_type;
  std::string tiling_struct;
  std::optional<bool> deterministic;
};

enum class Language { ascendc, asc, aicpu };

/// The kernel keys of docs/ascend.md, but for the operands. Those that name a file or that only a profile can
/// check are kept as they were written.
struct Settings : tensor::OperatorSettings {
  Settings() = default;
  Settings(const Unit& unit, const Environment& environment);

  bool debugs(const std::string& word) const { return debug.count(word) != 0; }
  bool keeps_generated_sources() const {
    return debugs("dump_cce") || (debug_level != 0 && debug_level != 3);
  }

  Language language = Language::ascendc;
  std::vector<DeclaredKey> keys;
  std::vector<std::string> hccl_groups;
  std::string op_file;
  Value tiling_header;
  Value header_map;
  Value tiling_library;
  bool relocatable = false;
  std::optional<std::uint32_t> func_align;
  /// The words of `debug`, and "coverage" under ASCENDC_COV=1.
  std::set<std::string> debug;
  std::size_t debug_level = 0;
  /// Asked for in any of the three ways.
  bool sanitizer = false;
};

/// The keys with these names, or all keys.
std::vector<ToolchainPlugin::Setting> declare_settings(const std::set<std::string>& only = {});

}  // namespace kiln::cann
