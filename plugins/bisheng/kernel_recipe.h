#pragma once

#include <tuple>
#include <vector>

#include "bisheng/dump.h"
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

  /// The two halves of `discover`: reading the source, after which `next` is called, and giving each key its
  /// type.
  void scan(Steps& steps, std::function<void(Steps&)> next);
  void find_types(Steps& steps);
  const KernelSource& source() const { return source_; }
  /// Appends `suffix` to the names of the files that it publishes.
  void rename_files(std::string suffix) { file_suffix_ = std::move(suffix); }

 protected:
  struct Object {
    Path file;
    Core core;
  };

  void probe(Steps& steps);
  void assume_type(const std::string& name);
  Args& line_for(const Variant& variant, Core core);

  const Chip& chip_ = binary_.target.chip;
  Commands commands_{binary_};
  KernelSource source_{binary_, commands_, binary_.target.toolkit.program("bisheng")};
  Linker linker_{binary_, commands_};
  Variants variants_;
  Dump dump_;
  WrapperSpec wrapper_;
  std::map<std::tuple<const KernelType*, bool, Core>, Args> lines_;
  std::string file_suffix_;
  std::vector<Object> objects_;
  Path measured_;  ///< The result so far, with the sizes of its tiling structs.
  Path result_;
};

}  // namespace kiln::cann
