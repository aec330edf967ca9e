#pragma once

#include "ascend/init/repository_settings.h"
#include "ascend/init/setting_calls.h"
#include "ascend/init/tiling_files.h"

namespace kiln::cann {

/// What all the readers of one `kiln init` share.
struct Context {
  SourceTree& tree;
  const Chips& chips;
  RepositorySettings repository{tree, chips};
  TilingRegistrations registrations{tree};
  CMakeTree cmake{tree};
  std::vector<SettingCall> setting_calls = find_setting_calls(tree, cmake);
  Doubts notes;  ///< Doubts that belong to no single kernel.
};

}  // namespace kiln::cann
