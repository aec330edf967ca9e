#include "cann/scan/template_keys.h"

#include <algorithm>
#include <limits>

#include "kiln/toolchain.h"

namespace kiln::cann {
namespace {

using Kind = TemplateParameter::Kind;

/// The dtype or format that `parameter` must have, if it is tied to an operand that is present.
std::optional<std::uint64_t> required_value(const TemplateParameter& parameter, const ScanOptions& options,
                                            const Location& where) {
  if (!parameter.operand || (options.inputs.empty() && options.outputs.empty())) return std::nullopt;
  const auto [is_output, index] = *parameter.operand;
  const std::vector<OperandType>& operands = is_output ? options.outputs : options.inputs;
  const std::string side = is_output ? "output" : "input";
  const std::string subject =
      "the template parameter '" + parameter.name + "' follows " + side + " " + std::to_string(index);
  if (index >= operands.size()) {
    throw Error(ErrorKind::source, where,
                subject + ", but '" + side + "s' lists only " + std::to_string(operands.size()));
  }
  const bool is_format = parameter.kind == Kind::format;
  const std::string& name = is_format ? operands[index].format : operands[index].dtype;
  if (name.empty()) return std::nullopt;
  const auto& numbers = is_format ? options.format_numbers : options.dtype_numbers;
  const auto found = numbers.find(name);
  if (found == numbers.end())
    throw Error(ErrorKind::source, where, subject + ", whose '" + name + "' has no number");
  return found->second;
}

/// Drops the values that do not match the operands, and says what was asked for.
std::string keep_matching_operands(TemplateDeclaration& declaration, const ScanOptions& options) {
  std::string demands;
  for (std::size_t i = 0; i != declaration.parameters.size(); ++i) {
    const TemplateParameter& parameter = declaration.parameters[i];
    const auto required = required_value(parameter, options, declaration.where);
    if (!required) continue;
    demands += (demands.empty() ? "" : ", ") + parameter.name + " = " + std::to_string(*required);
    for (Selection& selection : declaration.selections) {
      std::vector<std::uint64_t>& values = selection.values[i];
      values.assign(std::count(values.begin(), values.end(), *required), *required);
    }
  }
  return demands;
}

void keep_chosen_values(TemplateDeclaration& declaration, const std::string& name,
                        const std::vector<std::uint64_t>& chosen) {
  const std::vector<TemplateParameter>& parameters = declaration.parameters;
  const auto parameter = std::find_if(parameters.begin(), parameters.end(),
                                      [&](const TemplateParameter& known) { return known.name == name; });
  for (const std::uint64_t value : chosen) {
    if (parameter != parameters.end() && parameter->codes.count(value) != 0) continue;
    throw Error(ErrorKind::source, declaration.where,
                "no template parameter '" + name + "' has the value " + std::to_string(value));
  }
  const auto is_unwanted = [&](std::uint64_t value) {
    return std::find(chosen.begin(), chosen.end(), value) == chosen.end();
  };
  for (Selection& selection : declaration.selections) {
    std::vector<std::uint64_t>& values = selection.values.at(parameter - parameters.begin());
    values.erase(std::remove_if(values.begin(), values.end(), is_unwanted), values.end());
  }
}

/// How many keys a selection yields, or some number above kMaxVariants.
std::size_t count_keys(const Selection& selection) {
  std::size_t count = 1;
  for (const auto& values : selection.values) count = std::min(count * values.size(), kMaxVariants + 1);
  return count;
}

DeclaredType kernel_type(std::uint64_t number, const ScanOptions& options, const Location& where) {
  const auto found = options.kernel_type_names.find(number);
  if (found == options.kernel_type_names.end()) {
    throw Error(ErrorKind::source, where,
                std::to_string(number) + " is not a kernel type; select one such as ASCENDC_TPL_AIV_ONLY");
  }
  return {found->second, where};
}

std::string argument(const TemplateParameter& parameter, std::uint64_t value) {
  const std::string digits = std::to_string(value);
  if (parameter.kind == Kind::datatype) return "TypeFromId<" + digits + ">::type";
  return value > std::numeric_limits<std::int64_t>::max() ? digits + "UL" : digits;
}

/// The combination `number` of the `count` in `selection`. The last parameter varies fastest.
TilingKey make_key(const std::vector<TemplateParameter>& parameters, const Selection& selection,
                   std::size_t number, std::size_t count, const ScanOptions& options) {
  TilingKey key{0, selection.where, std::nullopt, selection.tiling_struct, selection.deterministic};
  if (selection.kernel_type) key.kernel_type = kernel_type(*selection.kernel_type, options, key.where);
  int shift = 0;
  for (std::size_t i = 0; i != parameters.size(); ++i) {
    const TemplateParameter& parameter = parameters[i];
    const std::vector<std::uint64_t>& values = selection.values[i];
    count /= values.size();
    const std::uint64_t value = values[number / count % values.size()];
    key.value |= parameter.codes.at(value) << shift;
    shift += parameter.width;
    key.template_arguments.push_back(argument(parameter, value));
    if (parameter.kind == Kind::kernel_type) key.kernel_type = kernel_type(value, options, key.where);
  }
  return key;
}

std::vector<TilingKey> expand(const TemplateDeclaration& declaration, const ScanOptions& options) {
  std::vector<TilingKey> keys;
  std::unordered_map<std::uint64_t, std::size_t> selection_of;
  for (const Selection& selection : declaration.selections) {
    const std::size_t count = count_keys(selection);
    if (keys.size() + count > kMaxVariants) {
      throw Error(ErrorKind::source, selection.where,
                  "ASCENDC_TPL_SEL selects more than " + std::to_string(kMaxVariants) + " tiling keys");
    }
    for (std::size_t number = 0; number != count; ++number) {
      keys.push_back(make_key(declaration.parameters, selection, number, count, options));
      const auto [first, is_new] = selection_of.emplace(keys.back().value, selection.number);
      if (is_new) continue;
      throw Error(ErrorKind::source, selection.where,
                  "selections " + std::to_string(first->second) + " and " + std::to_string(selection.number) +
                      " of ASCENDC_TPL_SEL overlap: the key " + std::to_string(first->first) +
                      " is selected twice");
    }
  }
  return keys;
}

/// The marks count only if some key is deterministic and some key is marked for the build's mode.
void keep_matching_mode(std::vector<TilingKey>& keys, bool deterministic) {
  const auto has_mark = [&](bool mark) {
    return std::any_of(keys.begin(), keys.end(),
                       [&](const TilingKey& key) { return key.deterministic == mark; });
  };
  if (!has_mark(true)) {
    for (TilingKey& key : keys) key.deterministic.reset();
  }
  if (!has_mark(deterministic)) return;
  const auto differs = [&](const TilingKey& key) { return key.deterministic != deterministic; };
  keys.erase(std::remove_if(keys.begin(), keys.end(), differs), keys.end());
}

void group_by_shared_type(std::vector<TilingKey>& keys, const std::vector<TemplateParameter>& parameters) {
  std::uint64_t type_bits = 0;
  int shift = 0;
  for (const TemplateParameter& parameter : parameters) {
    if (parameter.kind == Kind::kernel_type)
      type_bits |= ((std::uint64_t{1} << parameter.width) - 1) << shift;
    shift += parameter.width;
  }
  std::unordered_map<std::uint64_t, std::uint64_t> leaders;
  for (TilingKey& key : keys) {
    const auto [leader, is_new] = leaders.emplace(key.value & ~type_bits, key.value);
    if (!is_new) key.leader = leader->second;
  }
}

}  // namespace

std::vector<TilingKey> template_keys(TemplateDeclaration declaration, const ScanOptions& options) {
  std::string demands = keep_matching_operands(declaration, options);
  for (const auto& [name, chosen] : options.template_values) {
    keep_chosen_values(declaration, name, chosen);
    demands += (demands.empty() ? "" : ", ") + ("a chosen value of " + name);
  }
  std::vector<TilingKey> keys = expand(declaration, options);
  if (keys.empty()) {
    throw Error(ErrorKind::source, declaration.selections.front().where,
                "no selection of ASCENDC_TPL_SEL matches the operands, which need " + demands +
                    "; add one, or drop this combination from 'inputs' and 'outputs'");
  }
  // A key that the user names is built whichever mode it is meant for.
  if (options.declared_keys.empty()) keep_matching_mode(keys, options.deterministic);
  group_by_shared_type(keys, declaration.parameters);
  return keys;
}

}  // namespace kiln::cann
