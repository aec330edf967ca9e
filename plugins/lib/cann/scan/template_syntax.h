#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "cann/scan/discovery.h"
#include "cann/scan/pass.h"

namespace kiln::cann {

/// One field of a template tiling key, and one template parameter of the entry.
struct TemplateParameter {
  enum class Kind { boolean, dtype, datatype, format, uint, kernel_type };

  struct Operand {
    bool is_output = false;
    std::uint64_t index = 0;
  };

  std::string name;
  Kind kind = Kind::boolean;
  int width = 0;
  /// What the field holds for each declared value.
  std::unordered_map<std::uint64_t, std::uint64_t> codes;
  /// The operand whose dtype or format it must match.
  std::optional<Operand> operand;
};

/// An ASCENDC_TPL_ARGS_SEL, which stands for every combination of its values.
struct Selection {
  std::vector<std::vector<std::uint64_t>> values;  ///< For each parameter, in declared order.
  std::optional<std::uint64_t> kernel_type;
  std::optional<bool> deterministic;
  std::string tiling_struct;
  Location where;
  std::size_t number = 0;  ///< Its place in ASCENDC_TPL_SEL, from 1.
};

struct TemplateDeclaration {
  std::vector<TemplateParameter> parameters;
  std::vector<Selection> selections;
  Location where;
};

/// Reads and checks ASCENDC_TPL_ARGS_DECL and ASCENDC_TPL_SEL, if the operator has both. With only one of
/// them, an entry that is a template cannot be instantiated, which is an error.
std::optional<TemplateDeclaration> read_template_declaration(Pass& pass, const ScanOptions& options,
                                                             bool entry_is_template);

}  // namespace kiln::cann
