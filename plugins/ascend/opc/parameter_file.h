#pragma once

#include <string>
#include <vector>

#include "ascend/opc/command_line.h"
#include "ascend/opc/python_job.h"

namespace kiln::opc {

/// The file of --input_param. Each of its entries is one binary.
struct ParameterFile {
  /// Leaves the call to the vendor's tool unless kiln knows every field.
  explicit ParameterFile(const CommandLine& line);

  std::string op_type;
  json entries;
  /// From the file, or else from the command line. Empty if neither says.
  std::string optional_input_mode;
  std::string optional_output_mode;
  std::string dynamic_param_mode;
};

inline constexpr const char* kPlaceholders = "gen_placeholder";

/// Each `bin_filename` that can be read from the file, whatever else it holds.
std::vector<std::string> binary_names(const CommandLine& line);

/// The tensors of an operand: none if it is null, and any number if it is a list.
std::vector<const json*> tensors_of(const json& operand);

}  // namespace kiln::opc
