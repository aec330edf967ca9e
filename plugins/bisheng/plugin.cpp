// The toolchain `bisheng`: Ascend C kernels, single-source files and AI CPU sources.

#include "bisheng/deterministic_modes.h"
#include "bisheng/kernel_recipe.h"
#include "bisheng/module_recipe.h"
#include "bisheng/specialized_recipe.h"
#include "cann/package.h"

namespace kiln::cann {
namespace {

/// One compile, to a host object that embeds the device code and that the user links into a program.
class SingleSourceRecipe : public CannRecipe {
 public:
  explicit SingleSourceRecipe(Binary binary) : CannRecipe(std::move(binary)) {
    if (binary_.packaged()) binary_.refuse("a package holds only Ascend C kernels");
    const std::string what = is_aicpu() ? "an AI CPU source" : "a single-source file";
    binary_.refuse_variants(what);
    if (is_aicpu() && binary_.settings.sanitizer) binary_.refuse("there is no sanitizer for AI CPU sources");
    binary_.target.require(is_aicpu() ? "aicpu" : "asc", what, binary_.unit.where);
    check_sanitizer(binary_);
    refuse_link_options(binary_, commands_);
  }

  void compile(Steps& steps) override {
    for (const char* key : {"kernel_type", "deterministic", "relocatable", "func_align"}) {
      if (binary_.unit.settings[key])
        steps.warn("'" + std::string(key) + "' acts only on Ascend C kernels, so it has no effect here");
    }
    if (binary_.settings.debugs("oom"))
      steps.warn("the checks of 'debug: oom' are only for Ascend C kernels");
    const Args line = commands_.compiler_line(is_aicpu() ? "aicpu" : "asc", {});
    const Path object = work_file(binary_.name + ".o");
    steps.run(compiler_job("", compiler_, line, binary_.unit.source, object));
    steps.publish(object, object.name);
  }

 private:
  bool is_aicpu() const { return binary_.settings.language == Language::aicpu; }

  Commands commands_{binary_};
  Path compiler_ = binary_.target.toolkit.program("bisheng");
};

template <typename T>
std::unique_ptr<KernelRecipe> make_recipe(Binary binary) {
  return std::make_unique<T>(std::move(binary));
}

class Bisheng : public CannToolchain {
 public:
  using CannToolchain::CannToolchain;

  std::vector<std::unique_ptr<Recipe>> recipes(const Unit& unit) const override {
    Binary kernel(target_, unit);
    std::vector<std::unique_ptr<Recipe>> recipes;
    if (kernel.settings.language != Language::ascendc) {
      recipes.push_back(std::make_unique<SingleSourceRecipe>(kernel));
      return recipes;
    }
    const bool wants_twins = kernel.settings.relocatable;
    if (wants_twins && kernel.is_static())
      kernel.refuse("a relocatable binary serves any shape; remove 'static_shape'");
    if (wants_twins && !target_.chip.has("super_kernel")) {
      kernel.warnings.push_back(target_.chip.name +
                                " has no super kernels, so it gets no relocatable binary");
    }
    if (macro_value(unit.options, "AICORE_EXCEPTION_RESTART").value_or("0") != "0") {
      kernel.warnings.emplace_back(
          "under AICORE_EXCEPTION_RESTART the vendor's wrapper runs an interrupted kernel again, but kiln's "
          "does not, so its outputs would stay unfinished; remove the macro, or use the vendor's build");
    }
    for (Binary& binary : combinations_of(kernel)) {
      recipes.push_back(modes_.recipe_for(binary, make_recipe<KernelRecipe>));
      if (!wants_twins || !target_.chip.has("super_kernel")) continue;
      binary.name += "_relocatable";
      binary.relocatable = true;
      recipes.push_back(modes_.recipe_for(binary, make_recipe<KernelRecipe>));
    }
    return recipes;
  }

  std::unique_ptr<Recipe> module_recipe(const Unit& unit) const override {
    return make_module_recipe(target_, unit);
  }

  std::unique_ptr<Recipe> specialized_recipe(const Unit& unit, const std::string& name,
                                             const Specialization& request) const override {
    const Binary kernel(target_, unit);
    if (kernel.settings.language != Language::ascendc || kernel.is_static()) return nullptr;
    for (Binary& binary : combinations_of(kernel)) {
      binary.specialization = &request;
      if (binary.name == name) return modes_.recipe_for(binary, make_recipe<SpecializedRecipe>);
    }
    return nullptr;
  }

  std::vector<std::string> layouts() const override { return {"opp"}; }

  std::map<std::string, std::string> index(const std::string& layout,
                                           const std::string& output_folder) const override {
    if (layout.empty()) return {};
    return index_package(output_folder, target_);
  }

 private:
  mutable DeterministicModes modes_;
};

}  // namespace
}  // namespace kiln::cann

KILN_PLUGIN(ToolchainPlugin, kiln::cann::CannPlugin<kiln::cann::Bisheng>);
