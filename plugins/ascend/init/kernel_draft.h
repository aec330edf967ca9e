#pragma once

#include <string>
#include <vector>

#include "ascend/init/op_def.h"
#include "ascend/init/source_tree.h"

namespace kiln::cann {

/// How a kernel is built for one SoC. Paths are relative to the project file.
struct SocDraft {
  std::string soc;  ///< Empty if the operator names none.
  std::string source;
  std::string entry;
  std::string op_file;
  std::vector<std::string> options;
  std::vector<std::string> tiling_keys;
  bool relocatable = false;
  std::vector<OperandDef> operands;
};

struct KernelDraft {
  std::string op_type;
  std::string origin;          ///< Where it was read from.
  std::vector<SocDraft> socs;  ///< Empty if no source was found.
  std::vector<std::string> include_dirs;
  std::vector<std::string> tiling_headers;
  std::vector<AttributeDef> attributes;
  std::vector<std::string> hccl_groups;
  std::vector<std::string> doubts;
};

/// One for each OpDef in the folder's op_host; with none, one for each entry in its op_kernel.
std::vector<KernelDraft> draft_kernels(SourceTree& tree, const fs::path& folder);

}  // namespace kiln::cann
