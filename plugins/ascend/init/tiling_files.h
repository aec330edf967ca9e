#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ascend/init/source_tree.h"

namespace kiln::cann {

/// The files below `folder` that register host-side tiling structs for `op_type`, after those that declare
/// the structs and array lengths which they use. If `chip_folder` names a subfolder of op_host, those of
/// other chips count only as far as it includes them.
std::vector<fs::path> find_tiling_files(SourceTree& tree, const fs::path& folder, const std::string& op_type,
                                        const std::string& chip_folder);

/// The vendor's build links the tiling code of all operators into one library, so one may register another's
/// struct.
class TilingRegistrations {
 public:
  explicit TilingRegistrations(SourceTree& tree) : tree_(tree) {}

  /// The folders besides `folder` whose op_host registers a struct for `op_type`, and has no operator of that
  /// type.
  std::vector<fs::path> other_folders(const fs::path& folder, const std::string& op_type);

 private:
  struct Registration {
    std::string name;
    fs::path folder;
  };

  const std::vector<Registration>& all();

  SourceTree& tree_;
  std::optional<std::vector<Registration>> all_;
};

}  // namespace kiln::cann
