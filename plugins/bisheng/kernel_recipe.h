#pragma once

#include <vector>

#include "cann/device_tools.h"
#include "cann/kernel_source.h"
#include "cann/variants.h"

namespace kiln::cann {

/// Builds an Ascend C kernel into a binary that the runtime loads.
class KernelRecipe : public CannRecipe {
 public:
  explicit KernelRecipe(Binary binary);

  void discover(Steps& steps) override;
  void generate(Steps& steps) override;
  void compile(Steps& steps) override;
  void merge(Steps& steps) override;
  void link(Steps& steps) override;
  void describe(Steps& steps) override;

 protected:
  struct Object {
    Path file;
    Core core;
  };

  void settle(Steps& steps);
  void probe(Steps& steps);
  void assume_type(const std::string& name);
  const Args& line_for(const KernelType& type, Core core);

  const Chip& chip_ = binary_.target.chip;
  Commands commands_{binary_};
  KernelSource source_{binary_, commands_, binary_.target.toolkit.program("bisheng")};
  Linker linker_{binary_, commands_};
  Variants variants_;
  WrapperSpec wrapper_;
  std::map<std::pair<const KernelType*, Core>, Args> lines_;
  std::vector<Object> objects_;
  Path measured_;  ///< The result so far, with the sizes of its tiling structs.
  Path result_;
};

}  // namespace kiln::cann
