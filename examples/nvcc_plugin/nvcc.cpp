// A toolchain for NVIDIA's nvcc: a cubin for each key, linked into one cubin and packed into a fatbin.

#include <filesystem>
#include <set>

#include "kiln/toolchain.h"

namespace {

namespace fs = std::filesystem;
using namespace kiln;

std::set<std::uint64_t> read_keys(const Value& list) {
  std::set<std::uint64_t> keys;
  for (const Value& key : list.items()) {
    if (!keys.insert(key.number()).second) key.fail("the key " + key.text() + " is listed twice");
  }
  if (keys.empty()) keys.insert(0);
  return keys;
}

/// nvcc splits the value of -D at commas.
Arg with_commas_escaped(Arg option) {
  if (option.text.rfind("-D", 0) != 0) return option;
  for (std::size_t at = 0; (at = option.text.find(',', at)) != std::string::npos; at += 2)
    option.text.insert(at, "\\");
  return option;
}

Path in_toolkit(std::string name) {
  return {Root::toolkit, std::move(name)};
}

class CudaRecipe final : public Recipe {
 public:
  CudaRecipe(const Unit& unit, const Profile& profile, Path host_compiler)
      : unit_(unit), profile_(profile), host_compiler_(std::move(host_compiler)) {}

  std::string name() const override { return unit_.name; }

  void compile(Steps& steps) override {
    Args line = flags("compile");
    append(line, {"-ccbin", Arg::input(host_compiler_)});
    for (const Arg& option : unit_.options) line.push_back(with_commas_escaped(option));
    for (const std::uint64_t key : read_keys(unit_.settings["tiling_keys"])) {
      const std::string number = std::to_string(key);
      parts_.push_back(work_file(unit_.name + "_" + number + ".cubin"));
      Job job{"key " + number, in_toolkit("bin/nvcc"), line, Dependencies::compiler};
      append(job.args, {"-DTILING_KEY_VAR=" + number, "-D" + unit_.entry + "=" + unit_.name + "_" + number,
                        Arg::source(unit_.source), "-o", Arg::output(parts_.back())});
      // The cache must know all else that shapes the result: what nvcc runs, and what it reads unasked.
      for (const Value& helper : profile_.values()["helpers"].items())
        job.extra_inputs.push_back(in_toolkit(helper.text()));
      job.environment = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "CUDAFE_FLAGS", "PTXAS_FLAGS"};
      steps.run(std::move(job));
    }
  }

  void merge(Steps& steps) override {
    Job job{"", in_toolkit("bin/nvlink"), flags("merge")};
    for (const Path& part : parts_) job.args.push_back(Arg::input(part));
    append(job.args, {"-o", Arg::output(cubin_)});
    steps.run(std::move(job));
    steps.publish(cubin_, cubin_.name);
  }

  void link(Steps& steps) override {
    const Path fatbin = work_file(unit_.name + ".fatbin");
    const std::string image = "--image3=kind=elf,sm=" + profile_.values().at("sm").text() + ",file=";
    Job job{"", in_toolkit("bin/fatbinary"), flags("link")};
    append(job.args, {Arg(Arg::Kind::input, cubin_, image), Arg(Arg::Kind::output, fatbin, "--create=")});
    steps.run(std::move(job));
    steps.publish(fatbin, fatbin.name);
  }

 private:
  Args flags(std::string_view list) const {
    Args args;
    profile_.edit(list, unit_, {}, args);
    return args;
  }

  const Unit& unit_;
  const Profile& profile_;
  const Path host_compiler_;
  const Path cubin_ = work_file(unit_.name + ".cubin");
  std::vector<Path> parts_;
};

class Cuda final : public Toolchain {
 public:
  Cuda(const Profile& profile, const Environment& environment) : profile_(profile) {
    const auto find = [&](const std::string& variable, const std::string& otherwise) {
      const std::string& name = environment[variable].empty() ? otherwise : environment[variable];
      if (const std::optional<std::string> program = environment.find_program(name)) return *program;
      throw Error(ErrorKind::toolchain,
                  "cannot find " + name + "; put it on PATH, or name it in " + variable);
    };
    root_ = fs::canonical(find("CUDACXX", "nvcc")).parent_path().parent_path();
    host_compiler_ = {Root::none, find("NVCC_CCBIN", "g++")};
  }

  std::string toolkit() const override { return root_; }
  std::string summary() const override { return "CUDA at " + root_ + ", with " + host_compiler_.name; }

  std::vector<std::unique_ptr<Recipe>> recipes(const Unit& unit) const override {
    std::vector<std::unique_ptr<Recipe>> recipes;
    recipes.push_back(std::make_unique<CudaRecipe>(unit, profile_, host_compiler_));
    return recipes;
  }

 private:
  const Profile& profile_;
  std::string root_;
  Path host_compiler_;
};

class NvccPlugin final : public ToolchainPlugin {
 public:
  std::vector<Setting> settings() const override { return {{"tiling_keys", read_keys}}; }

  std::unique_ptr<Toolchain> open(const Profile& profile, const Environment& environment) const override {
    return std::make_unique<Cuda>(profile, environment);
  }
};

}  // namespace

KILN_PLUGIN(ToolchainPlugin, NvccPlugin);
