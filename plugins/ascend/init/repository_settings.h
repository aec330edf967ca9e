#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ascend/init/chips.h"
#include "ascend/init/doubt.h"
#include "ascend/init/source_tree.h"

namespace kiln::cann {

/// What an operator repository says of one operator on one SoC.
struct RepositoryEntry {
  std::string origin;  ///< The ascendc_config.json that has the operator; empty if none does.
  std::optional<bool> auto_sync;
  std::vector<std::string> options;
  std::vector<std::string> modes;  ///< The implementation modes, from `modes_origin`.
  std::string modes_origin;
  Doubts doubts;
};

/// Reads ascendc_config.json and all_ops_impl_mode.ini, each file once.
class RepositorySettings {
 public:
  RepositorySettings(SourceTree& tree, const Chips& chips) : tree_(tree), chips_(chips) {}

  RepositoryEntry find(const fs::path& operator_folder, const std::string& op_type, const std::string& soc);

 private:
  void add_from_json(const fs::path& file, const std::string& op_type, const std::string& soc,
                     RepositoryEntry& entry);

  SourceTree& tree_;
  const Chips& chips_;
  std::map<fs::path, Value> documents_;
};

/// The value of `key` in an INI file; empty if it has none. An empty `section` stands for any.
std::string ini_value(std::string_view text, std::string_view section, std::string_view key);

}  // namespace kiln::cann
