// The toolchain `ccec`: CCE C with one entry, as TBE and TIK generate it. It has no tiling keys and no
// wrapper.

#include "cann/device_tools.h"
#include "cann/elf_file.h"
#include "cann/sidecar.h"

namespace kiln::cann {
namespace {

const KernelType& kernel_type_of(const Binary& binary) {
  const Chip& chip = binary.target.chip;
  const Value& name = binary.settings.kernel_type;
  if (!name) {
    if (!chip.split_cores()) return chip.untyped;
    binary.refuse("ccec must be told which cores of " + chip.name + " run it; set 'kernel_type' to one of " +
                  chip.accepted_types_text());
  }
  const KernelType& type = chip.type(name);
  if (chip.accepts(type)) return type;
  // A chip with one kind of core has nothing to choose.
  if (chip.archs.size() == 1 && (type.name == "AICORE" || chip.other_types == Tolerance::ignore))
    return chip.untyped;
  name.fail(type.name + " is no kernel type of " + chip.name + ", which has " + chip.accepted_types_text());
}

class CceRecipe : public CannRecipe {
 public:
  using CannRecipe::CannRecipe;

  void compile(Steps& steps) override {
    const std::string& entry = binary_.unit.entry;
    for (const Core core : type_.cores) {
      Args line = commands_.compiler_line("compile", {"compile", core, type_.name});
      if (type_.mixed) line.emplace_back("-D" + entry + "=" + entry + type_.suffix(core));
      objects_.push_back(work_file(binary_.name + type_.suffix(core) + ".o"));
      compile_and_dump(steps, binary_, objects_.back(), [&](const Path& output) {
        return compiler_job(type_.mixed ? to_string(core) : "", compiler_, line, binary_.unit.source, output);
      });
    }
  }

  void merge(Steps& steps) override {
    result_ = objects_.size() > 1 ? linker_.merge(steps, objects_) : objects_.front();
  }

  /// Global variables need segments of their own, so the flags depend on the object.
  void link(Steps& steps) override {
    result_ = linker_.add_sanitizer_stubs(steps, result_);
    const Path answer = work_file("globals.txt");
    steps.run(Task{"find globals", {result_}, {}, answer, [](const auto& contents) {
                     return ElfFile(contents[0], "the kernel's object").has_global_variables ? "yes" : "no";
                   }});
    steps.then({answer}, [this](Steps& later, const auto& contents) {
      if (contents[0] == "yes") commands_.qualify("globals");
      publish(later, linker_.link(later, result_));
    });
  }

 private:
  void publish(Steps& steps, const Path& linked) const {
    Description description;
    description.variants.all = {{{}, &type_}};
    description.kernel_name = binary_.unit.entry;
    description.is_ascendc = false;
    for (const Core core : type_.cores)
      description.symbols.push_back(binary_.unit.entry + type_.suffix(core));
    publish_with_sidecar(steps, binary_, description, linked, linked);
  }

  const KernelType& type_ = kernel_type_of(binary_);
  Path compiler_ = binary_.target.toolkit.program("ccec");
  Commands commands_{binary_};
  Linker linker_{binary_, commands_};
  std::vector<Path> objects_;
  Path result_;
};

class Ccec : public CannToolchain {
 public:
  using CannToolchain::CannToolchain;

  std::vector<std::unique_ptr<Recipe>> recipes(const Unit& unit) const override {
    const Binary binary(target_, unit);
    binary.refuse_variants("the toolchain ccec");
    std::vector<std::unique_ptr<Recipe>> recipes;
    recipes.push_back(std::make_unique<CceRecipe>(binary));
    return recipes;
  }
};

class Plugin : public CannPlugin<Ccec> {
 public:
  std::vector<Setting> settings() const override {
    return declare_settings({"kernel_type", "debug", "debug_level"});
  }
};

}  // namespace
}  // namespace kiln::cann

KILN_PLUGIN(ToolchainPlugin, kiln::cann::Plugin);
