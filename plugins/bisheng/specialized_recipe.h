#pragma once

#include <string>
#include <vector>

#include "bisheng/kernel_recipe.h"

namespace kiln::cann {

/// One key of a binary with its tiling data as constants, and on request the parts that a super kernel calls.
class SpecializedRecipe final : public KernelRecipe {
 public:
  /// `binary.specialization` must be set.
  explicit SpecializedRecipe(Binary binary);

  void generate(Steps& steps) override;
  void compile(Steps& steps) override;
  void describe(Steps& steps) override;

 private:
  void check_position() const;
  void compile_super_kernel(Steps& steps);
  void add_copies(Steps& steps, const Path& object, const std::string& symbol, Core core);

  const Specialization& request_ = *binary_.specialization;
};

}  // namespace kiln::cann
