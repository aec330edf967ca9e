// The toolchain `cpu-debug`: Ascend C kernels built for this machine, to run under a debugger with no device.

#include "cann/kernel_source.h"

namespace kiln::cann {
namespace {

Path host_program(const Environment& environment, const std::string& name) {
  if (const auto found = environment.find_program(name)) return {Root::none, *found};
  throw Error(ErrorKind::toolchain, "cpu-debug needs the program '" + name + "', which is not on PATH");
}

Path find_compiler(const Target& target) {
  if (target.release.has("cpu_mode_in_bisheng")) return target.toolkit.program("bisheng");
  const std::string& chosen = target.environment["CXX"];
  return host_program(target.environment, chosen.empty() ? "c++" : chosen);
}

/// Makes a shared library with the symbol <name>_<key> for each key.
class CpuRecipe : public CannRecipe {
 public:
  CpuRecipe(Binary binary, Path compiler) : CannRecipe(std::move(binary)), compiler_(std::move(compiler)) {
    for (const GnuOption& option : commands_.user_options()) {
      if (option.affects_link) append(link_options_, option.words);
    }
  }

  void discover(Steps& steps) override {
    source_.discover(steps, {Core::cube}, [](Steps&) {});
  }

  void generate(Steps& steps) override {
    WrapperSpec spec = source_.wrapper(WrapperKind::cpu);
    for (const TilingKey& key : source_.keys()) {
      spec.keys.push_back(
          {key.value, key.template_arguments, key.tiling_struct, {{"", {{symbol(key), key.value}}}}});
    }
    source_.write(steps, wrapper_, generate_wrapper(spec));
  }

  void compile(Steps& steps) override {
    const Args shared = source_.line({});
    const auto prefix = source_.shared_prefix(WrapperKind::cpu);
    for (const TilingKey& key : source_.keys()) {
      Args line = shared;
      line.push_back(source_.name_wrapper(symbol(key)));
      source_.rename_entry(line, key.value);
      Job job = source_.job(label(key), std::move(line), wrapper_, key.value, work_file(symbol(key) + ".o"));
      job.prefix = prefix;
      steps.run(std::move(job));
    }
  }

  void merge(Steps& steps) override {
    const Args isolate = commands_.flags("isolate");
    Args args = commands_.flags("merge");
    for (const TilingKey& key : source_.keys()) {
      const Path isolated = work_file(symbol(key) + "-isolated.o");
      Job job{label(key), objcopy_, isolate};
      append(job.args, {Arg::input(work_file(symbol(key) + ".o")), Arg::output(isolated)});
      steps.run(std::move(job));
      args.push_back(Arg::input(isolated));
    }
    append(args, {"-o", Arg::output(merged_)});
    steps.run(Job{"", compiler_, std::move(args)});
  }

  void link(Steps& steps) override {
    const Target& target = binary_.target;
    const std::string& needed = target.release["closed_library"].text();
    if (!target.toolkit.file(needed)) {
      steps.then({merged_}, [this, needed](Steps& later, const auto&) {
        later.warn("compiled but not linked, because the toolkit lacks " + needed + "; " + binary_.name +
                   ".o holds all keys" +
                   (link_options_.empty() ? "" : ", and no linker has seen its options"));
      });
      return steps.publish(merged_, binary_.name + ".o");
    }
    const Path library = work_file(binary_.name + ".so");
    Args args = {Arg::input(merged_), "-o", Arg::output(library)};
    append(args, link_options_);
    append(args, commands_.flags("link"));
    steps.run(Job{"", compiler_, std::move(args), Dependencies::linker});
    steps.publish(library, library.name);
  }

 private:
  std::string symbol(const TilingKey& key) const { return binary_.name + "_" + std::to_string(key.value); }
  static std::string label(const TilingKey& key) { return "key " + std::to_string(key.value); }

  Path compiler_;
  Path objcopy_ = host_program(binary_.target.environment, "objcopy");
  Path wrapper_ = work_file("kiln_entry.cpp");
  Path merged_ = work_file("kiln-merged.o");
  Args link_options_;
  Commands commands_{binary_};
  KernelSource source_{binary_, commands_, compiler_};
};

class CpuDebug : public CannToolchain {
 public:
  CpuDebug(const Profile& profile, const Environment& environment)
      : CannToolchain(profile, environment), compiler_(find_compiler(target_)) {
    if (!target_.chip.values["simulator"]) {
      throw Error(ErrorKind::configuration, "the toolkit has no CPU debug mode for " + profile.soc());
    }
    target_.require("cpu_debug", "CPU debug mode for " + profile.soc(), {});
  }

  std::string summary() const override { return CannToolchain::summary() + ", with " + compiler_.name; }

  std::vector<std::unique_ptr<Recipe>> recipes(const Unit& unit) const override {
    const Binary kernel(target_, unit);
    if (kernel.settings.language != Language::ascendc)
      kernel.refuse("cpu-debug builds only Ascend C kernels");
    std::vector<std::unique_ptr<Recipe>> recipes;
    for (Binary& binary : combinations_of(kernel))
      recipes.push_back(std::make_unique<CpuRecipe>(std::move(binary), compiler_));
    return recipes;
  }

 private:
  Path compiler_;
};

}  // namespace
}  // namespace kiln::cann

KILN_PLUGIN(ToolchainPlugin, kiln::cann::CannPlugin<kiln::cann::CpuDebug>);
