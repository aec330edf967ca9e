#pragma once

#include <functional>
#include <map>

#include "ascend/init/cmake_syntax.h"

namespace kiln::cann {

using CMakeScope = std::map<std::string, CMakeWords>;

/// A call whose variables are expanded.
struct CMakeCommand : CMakeCall {
  /// Numbers for the earlier returns, and then for the conditions, loops and functions that enclose it.
  std::vector<int> blocks;
  CMakeScope passed_on;  ///< The variables that an add_subdirectory hands down.
};

/// What the code that a call runs, such as a macro or an included file, may do to the caller.
struct CMakeEffects {
  /// For each variable that it may change, whether it only appends. A name may hold variables itself.
  std::map<std::string, bool> changes;
  bool may_return = false;
};

using FindCMakeEffects = std::function<CMakeEffects(const CMakeCall&)>;

/// The calls of a file in `folder`, with the variables expanded that it inherits or sets.
std::vector<CMakeCommand> read_cmake_file(std::string_view text, const std::string& folder,
                                          CMakeScope inherited = {}, const FindCMakeEffects& effects_of = {});

}  // namespace kiln::cann
