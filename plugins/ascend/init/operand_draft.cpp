#include "ascend/init/operand_draft.h"

#include <optional>

#include "ascend/init/binary_list.h"
#include "ascend/init/combinations.h"
#include "tensor/operands.h"
#include "util/text.h"

namespace kiln::cann {
namespace {

Value to_value(const std::vector<InitValueDef>& init_values) {
  Value list;
  for (const auto& [dtype, number] : init_values)
    list.push_back(dtype.empty() ? Value(number) : Value::map({{"dtype", dtype}, {"value", number}}));
  return list;
}

/// Throws what loading and planning the draft would.
void check_as_kiln_does(const std::vector<OperandDef>& operands, const Profile* profile) {
  const auto list_of = [](const std::vector<std::string>& names) {
    return Value::list({names.begin(), names.end()});
  };
  Value inputs;
  Value outputs;
  for (const OperandDef& operand : operands) {
    Value fields = Value::map({{"name", operand.name}, {"param", operand.param}});
    if (!operand.dtypes.empty()) {
      fields.set("dtype", list_of(operand.dtypes.names));
      fields.set("format", list_of(operand.formats.names));
      if (!operand.init_values.empty()) fields.set("init_value", to_value(operand.init_values));
    }
    (operand.is_output ? outputs : inputs).push_back(std::move(fields));
  }
  const Value kernel = Value::map({{"inputs", inputs}, {"outputs", outputs}});
  for (const Value& list : kernel.fields()) tensor::check_operands(list);
  if (profile != nullptr && profile->values()["dtypes"])
    tensor::read_operands(inputs, outputs, tensor::TensorTypes(profile->values()));
}

std::optional<BinaryList> try_binary_list(const Value& document, const std::vector<OperandDef>& declared,
                                          Doubts& doubts) {
  try {
    if (document) return read_binary_list(document, declared);
  } catch (const Error& error) {
    add_once(doubts,
             {Doubt::Topic::operands, std::string("this list of binaries is not read: ") + error.what()});
  }
  return std::nullopt;
}

/// The vendor's build goes by the list of binaries, if there is one, and else by the OpDef.
std::vector<OperandDef> choose_combinations(const std::vector<OperandDef>& declared, const Value& document,
                                            Doubts& doubts) {
  std::optional<BinaryList> list = try_binary_list(document, declared, doubts);
  if (!list) return list_combinations(declared);
  std::string remedy;
  if (list->shares_binaries) {
    try {
      list->operands = list_combinations(declared);
      remedy = "; each combination of the OpDef gets its own binary instead";
    } catch (const Error&) {
      remedy = "; add the combinations that share its binaries";
    }
  }
  if (!list->lost_keys.empty()) {
    add_once(doubts, {Doubt::Topic::operands, document.where().str() + ": kiln.yaml has no key for " +
                                                  boost::join(list->lost_keys, ", ") + remedy});
  }
  return std::move(list->operands);
}

}  // namespace

std::vector<OperandDef> draft_operands(const std::vector<OperandDef>& declared, const Value& binary_list,
                                       const Profile* profile, Doubts& doubts) {
  try {
    std::vector<OperandDef> operands = choose_combinations(declared, binary_list, doubts);
    list_init_values(declared, operands);
    check_as_kiln_does(operands, profile);
    return operands;
  } catch (const Error& error) {
    for (const OperandDef& operand : declared) {
      for (const std::string& unread : {operand.dtypes.unread, operand.formats.unread}) {
        if (!unread.empty()) add_once(doubts, {Doubt::Topic::definition, unread});
      }
      if (!operand.init_values.empty())
        add_once(doubts,
                 {Doubt::Topic::operands, "give '" + operand.name + "' the 'init_value' of its InitValue"});
    }
    add_once(doubts,
             {Doubt::Topic::operands,
              std::string("write 'inputs' and 'outputs' by hand where they are empty: ") + error.what()});
    return {};
  }
}

}  // namespace kiln::cann
