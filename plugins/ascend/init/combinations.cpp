#include "ascend/init/combinations.h"

#include <algorithm>

namespace kiln::cann {
namespace {

constexpr std::size_t kMaxCombinations = 4096;
constexpr Choices OperandDef::*kBothLists[] = {&OperandDef::dtypes, &OperandDef::formats};

[[noreturn]] void fail(const std::string& message) {
  throw Error(ErrorKind::source, message);
}

OperandDef* find(std::vector<OperandDef>& operands, const std::string& name, bool is_output) {
  for (OperandDef& operand : operands) {
    if (operand.name == name && operand.is_output == is_output) return &operand;
  }
  return nullptr;
}

bool varies(const Choices& choices) {
  const std::vector<std::string>& names = choices.names;
  return std::adjacent_find(names.begin(), names.end(), std::not_equal_to<>()) != names.end();
}

/// Repeats each name `run` times, over and over, to fill `count` positions.
void spread(Choices& choices, std::size_t run, std::size_t count) {
  std::vector<std::string> names(count);
  for (std::size_t i = 0; i != count; ++i) names[i] = choices.names[i / run % choices.names.size()];
  choices.names = std::move(names);
}

void spread_all(std::vector<OperandDef>& operands) {
  std::vector<Choices*> paired;
  std::vector<Choices*> free;
  std::size_t free_count = 1;
  for (OperandDef& operand : operands) {
    for (const auto list : kBothLists) {
      Choices& choices = operand.*list;
      if (!choices.follows.empty()) continue;
      if (!varies(choices)) {
        collapse(choices);
      } else if (choices.is_free) {
        free.push_back(&choices);
        free_count = std::min(free_count * choices.names.size(), kMaxCombinations + 1);
      } else if (paired.empty() || paired.front()->names.size() == choices.names.size()) {
        paired.push_back(&choices);
      } else {
        fail("the lists of '" + operand.name + "' differ in length from those before");
      }
    }
  }
  const std::size_t count = free_count * (paired.empty() ? 1 : paired.front()->names.size());
  if (count > kMaxCombinations)
    fail("there are more than " + std::to_string(kMaxCombinations) + " combinations");
  for (Choices* choices : paired) spread(*choices, free_count, count);
  for (Choices* choices : free) {
    free_count /= choices->names.size();
    spread(*choices, free_count, count);
  }
}

void copy_followed(std::vector<OperandDef>& operands, OperandDef& operand, Choices OperandDef::*list) {
  const OperandDef* leader = &operand;
  for (std::size_t steps = 0; !(leader->*list).follows.empty(); ++steps) {
    leader = find(operands, (leader->*list).follows, false);
    if (leader == nullptr || steps == operands.size()) fail("'" + operand.name + "' follows no usable input");
  }
  operand.*list = leader->*list;
}

}  // namespace

std::vector<OperandDef> merge_operands(const CoreConfig& common, const CoreConfig& overrides) {
  std::vector<OperandDef> operands = common.operands;
  for (const OperandDef& override : overrides.operands) {
    OperandDef* operand = find(operands, override.name, override.is_output);
    if (operand == nullptr) operand = &operands.emplace_back(override);
    operand->param = override.param;
    if (!override.init_values.empty()) operand->init_values = override.init_values;
    for (const auto list : kBothLists) {
      if (!(override.*list).empty()) operand->*list = override.*list;
    }
  }
  return operands;
}

std::vector<OperandDef> list_combinations(std::vector<OperandDef> operands) {
  spread_all(operands);
  for (OperandDef& operand : operands) {
    for (const auto list : kBothLists) copy_followed(operands, operand, list);
    if (operand.dtypes.names.empty()) fail("'" + operand.name + "' has no dtype");
    if (operand.formats.empty()) operand.formats.names = {"ND"};
    if (operand.formats.names.empty()) fail("'" + operand.name + "' has no format");
  }
  return operands;
}

void list_init_values(std::vector<OperandDef> declared, std::vector<OperandDef>& listed) {
  for (std::size_t i = 0; i != listed.size(); ++i) {
    const std::vector<InitValueDef>& values = declared[i].init_values;
    if (values.size() <= 1) continue;
    copy_followed(declared, declared[i], &OperandDef::dtypes);
    const std::vector<std::string>& dtypes = declared[i].dtypes.names;
    listed[i].init_values.clear();
    for (const std::string& dtype : listed[i].dtypes.names) {
      const auto position = std::find(dtypes.begin(), dtypes.end(), dtype);
      if (position == dtypes.end() || dtypes.size() != values.size())
        fail("the InitValue list of '" + declared[i].name + "' does not match its dtypes");
      listed[i].init_values.push_back(values[static_cast<std::size_t>(position - dtypes.begin())]);
    }
  }
}

void collapse(Choices& choices) {
  if (!varies(choices)) choices.names.resize(std::min<std::size_t>(choices.names.size(), 1));
}

}  // namespace kiln::cann
