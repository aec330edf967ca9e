#include "cann/opcodes.h"

#include <endian.h>

#include <algorithm>
#include <cstring>

namespace kiln::cann {

std::string CoreUse::kernel_type() const {
  if (cube && vec) return "MIX_AIC_1_2";
  if (cube) return hard_sync ? "MIX_AIC_1_0" : "AIC_ONLY";
  return hard_sync ? "MIX_AIV_1_0" : "AIV_ONLY";
}

OpcodeRules::OpcodeRules(const Value& opcodes) {
  opcodes.expect_keys({"cube", "vec", "hard_sync"});
  for (const Core core : {Core::cube, Core::vec}) {
    const Value& lists = opcodes.at(to_string(core));
    lists.expect_keys({"scalar", "cube", "vec"});
    std::vector<Rule>& rules = rules_[core];
    for (const Value& list : lists.fields()) {
      std::optional<Core> unit;
      if (!same_key(list.key(), "scalar")) unit = same_key(list.key(), "cube") ? Core::cube : Core::vec;
      text_ += "\n" + to_string(core) + " " + list.key();
      for (const Value& pattern : list.items()) rules.push_back(read_rule(pattern, unit));
    }
  }
  text_ += "\nhard_sync";
  for (const Value& pattern : opcodes["hard_sync"].items()) hard_sync_.push_back(read_rule(pattern, {}));
}

OpcodeRules::Rule OpcodeRules::read_rule(const Value& pattern, std::optional<Core> unit) {
  constexpr std::size_t kWidth = 32;
  std::string bits = pattern.text();
  const std::size_t gap = bits.find('*');
  if (gap != std::string::npos && bits.size() <= kWidth) bits.replace(gap, 1, kWidth + 1 - bits.size(), '.');
  if (bits.size() != kWidth || bits.find_first_not_of("01.") != std::string::npos) {
    pattern.fail("expected 32 of '0', '1' and '.', or fewer with one '*', but found '" + pattern.text() +
                 "'");
  }
  text_ += " " + bits;
  Rule rule{0, 0, unit};
  for (const char bit : bits) {
    rule.mask = rule.mask << 1U | (bit != '.' ? 1U : 0U);
    rule.bits = rule.bits << 1U | (bit == '1' ? 1U : 0U);
  }
  return rule;
}

const OpcodeRules::Rule* OpcodeRules::first_match(const std::vector<Rule>& rules, std::uint32_t word) {
  const auto found = std::find_if(rules.begin(), rules.end(),
                                  [&](const Rule& rule) { return (word & rule.mask) == rule.bits; });
  return found == rules.end() ? nullptr : &*found;
}

void OpcodeRules::classify(std::string_view code, Core core, CoreUse& use) const {
  const std::vector<Rule>& rules = rules_.at(core);
  for (std::uint32_t word = 0; code.size() >= sizeof word; code.remove_prefix(sizeof word)) {
    std::memcpy(&word, code.data(), sizeof word);
    word = le32toh(word);
    if (const Rule* rule = first_match(rules, word)) {
      use.cube |= rule->unit == Core::cube;
      use.vec |= rule->unit == Core::vec;
    }
    use.hard_sync |= first_match(hard_sync_, word) != nullptr;
  }
}

}  // namespace kiln::cann
