#include "cann/generate/parameters.h"

#include <string_view>

#include "util/text.h"

namespace kiln::cann {
namespace {

using Role = WrapperParameter::Role;

/// Sources write workspace, workSpace, workspaceGM, gm_work_space and more.
bool is_named(const EntryParameter& parameter, std::string_view word) {
  return util::folded(parameter.name).find(word) != std::string::npos;
}

bool is_pointer(const EntryParameter& parameter) {
  return parameter.type.find('*') != std::string::npos || parameter.type == "GM_ADDR";
}

}  // namespace

std::vector<WrapperParameter> parameters_from_operands(std::vector<WrapperParameter> operands) {
  operands.push_back({Role::workspace});
  operands.push_back({Role::tiling});
  return operands;
}

std::vector<WrapperParameter> parameters_from_signature(const std::vector<EntryParameter>& signature,
                                                        bool has_tiling_struct) {
  std::vector<WrapperParameter> parameters;
  parameters.reserve(signature.size());
  for (const EntryParameter& parameter : signature) {
    parameters.push_back({is_pointer(parameter) ? Role::operand : Role::value, parameter.type});
  }

  std::size_t end = signature.size();
  const auto last = [&]() -> const EntryParameter* {
    return end > 0 && is_pointer(signature[end - 1]) ? &signature[end - 1] : nullptr;
  };
  const auto is_workspace = [](const EntryParameter& parameter) {
    return is_named(parameter, "workspace") || util::folded(parameter.name) == "ws";
  };
  const bool has_tiling =
      last() && (is_named(*last(), "tiling") || (has_tiling_struct && !is_workspace(*last())));
  if (has_tiling) parameters[--end].role = Role::tiling;
  // A kernel that needs no workspace often leaves the parameter without a name.
  if (last() && (is_workspace(*last()) || (has_tiling && last()->name.empty()))) {
    parameters[--end].role = Role::workspace;
  }
  return parameters;
}

}  // namespace kiln::cann
