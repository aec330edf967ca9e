#pragma once

#include <map>
#include <string>
#include <vector>

#include "ascend/init/build_settings.h"
#include "ascend/init/op_def.h"

namespace kiln::cann {

/// How a kernel is built for one SoC. Paths are relative to the project file.
struct SocDraft {
  std::string soc;  ///< Empty if the operator names none.
  std::string source;
  std::string entry;
  std::string op_file;
  BuildSettings build;
  std::vector<OperandDef> operands;
  std::vector<std::string> tiling_headers;
};

struct KernelDraft {
  std::string op_type;
  std::string origin;          ///< Where it was read from.
  std::vector<SocDraft> socs;  ///< Empty if it is skipped, for the reason of its last doubt.
  Doubts doubts;
  std::string name;  ///< Unique in the project.
  std::vector<std::string> include_dirs;
  std::map<std::string, std::string> header_map;
  std::vector<AttributeDef> attributes;
  std::vector<std::string> hccl_groups;
};

/// One for each OpDef in the folder's op_host; with none, one for each entry in its op_kernel.
std::vector<KernelDraft> draft_kernels(Context& context, const fs::path& folder);

}  // namespace kiln::cann
