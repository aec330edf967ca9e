#pragma once

#include "ascend/init/cmake_syntax.h"
#include "ascend/init/doubt.h"
#include "ascend/init/source_tree.h"

namespace kiln::cann {

bool all_known(const CMakeWords& words);
std::vector<std::string> texts_of(const CMakeWords& words);

/// The options that mean the same without CMake. The others become a doubt.
std::vector<std::string> plain_options(const SourceTree& tree, const CMakeWords& options, bool is_certain,
                                       const std::string& place, Doubts& doubts);

}  // namespace kiln::cann
