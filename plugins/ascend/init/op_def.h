#pragma once

#include <string>
#include <vector>

#include "ascend/init/doubt.h"
#include "cann/scan/lexer.h"

namespace kiln::cann {

/// The dtypes or the formats of one operand, without their DT_ or FORMAT_ prefix.
struct Choices {
  std::vector<std::string> names;
  /// DataTypeList and FormatList combine freely with the rest; the others pair up by position.
  bool is_free = false;
  /// The input whose choice this one repeats.
  std::string follows;
  /// The place and text of the call, if its list could not be told.
  std::string unread;

  bool empty() const { return names.empty() && follows.empty() && unread.empty(); }
};

/// What the runtime fills an output with.
struct InitValueDef {
  std::string dtype;  ///< Empty for the output's own.
  std::string number;
};

struct OperandDef {
  std::string name;
  bool is_output = false;
  std::string param = "required";
  Choices dtypes;
  Choices formats;
  /// One for all combinations, or one for each name in `dtypes`.
  std::vector<InitValueDef> init_values;
};

/// An OpAICoreConfig, or the part of an OpDef that one can override.
struct CoreConfig {
  std::vector<OperandDef> operands;
  std::string op_file;
  std::string entry;
  std::string source;  ///< Below op_kernel, without its extension.
};

struct AttributeDef {
  std::string name;
  std::string type;  ///< As kiln.yaml spells it; empty if it could not be told.
};

struct OpDef {
  std::string type;
  Location where;
  CoreConfig common;
  std::vector<std::pair<std::string, CoreConfig>> socs;
  std::vector<AttributeDef> attributes;
  std::vector<std::string> hccl_groups;
  Doubts doubts;
};

/// The classes derived from OpDef in a source whose macros have been expanded.
std::vector<OpDef> read_op_defs(const Tokens& source);

}  // namespace kiln::cann
