#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cann/chip.h"

namespace kiln::cann {

/// The kinds of instruction that some code holds.
struct CoreUse {
  bool cube = false;
  bool vec = false;
  bool hard_sync = false;

  /// The name of the kernel type that such code needs. Scalar code runs on the vector core.
  std::string kernel_type() const;
};

/// Tells cube instructions from vector ones, by the `opcodes` of a profile.
class OpcodeRules {
 public:
  explicit OpcodeRules(const Value& opcodes);

  /// Adds to `use` what is in `code`, the text of an object that was compiled for `core`.
  void classify(std::string_view code, Core core, CoreUse& use) const;
  /// Equal for equal rules.
  const std::string& text() const { return text_; }

 private:
  struct Rule {
    std::uint32_t mask = 0;
    std::uint32_t bits = 0;
    std::optional<Core> unit;  ///< Nothing for a scalar instruction.
  };

  Rule read_rule(const Value& pattern, std::optional<Core> unit);
  static const Rule* first_match(const std::vector<Rule>& rules, std::uint32_t word);

  std::map<Core, std::vector<Rule>> rules_;
  std::vector<Rule> hard_sync_;
  std::string text_;
};

}  // namespace kiln::cann
