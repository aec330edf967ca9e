// The host toolchain: the machine's own C++ compiler, run once for each key.

#include <set>
#include <sstream>

#include "kiln/toolchain.h"

namespace kiln::host {
namespace {

/// An item of `tiling_keys` is a number, or a map whose other fields are for other toolchains.
std::vector<std::uint64_t> read_keys(const Value& list) {
  if (list.items().size() > kMaxVariants)
    list.fail("'tiling_keys' is past the limit of " + std::to_string(kMaxVariants) + " keys");
  std::vector<std::uint64_t> keys;
  std::set<std::uint64_t> seen;
  for (const Value& item : list.items()) {
    const Value& key = item.type() == Value::Type::map ? item.at("key") : item;
    keys.push_back(key.number());
    if (!seen.insert(keys.back()).second) key.fail("duplicate tiling key " + std::to_string(keys.back()));
  }
  if (keys.empty()) keys.push_back(0);
  return keys;
}

/// $CXX: a program, and any words that follow it.
struct Compiler {
  Path program;
  Args flags;
};

bool is_for_the_linker(const Arg& option) {
  for (const char* prefix : {"-l", "-L", "-Wl,"}) {
    if (option.text.rfind(prefix, 0) == 0) return true;
  }
  return false;
}

/// Options such as -fopenmp, -flto and -pthread must reach the link as well.
bool is_for_both(const Arg& option) {
  for (const char* prefix :
       {"-f", "-m", "-O", "-pthread", "-stdlib=", "-static-lib", "--sysroot=", "--target=", "--coverage"}) {
    if (option.text.rfind(prefix, 0) == 0) return option.text != "-mllvm";
  }
  return false;
}

class HostRecipe : public Recipe {
 public:
  HostRecipe(const Unit& unit, const Profile& profile, const Compiler& compiler)
      : unit_(unit),
        compiler_(compiler),
        keys_(read_keys(unit.settings["tiling_keys"])),
        compile_flags_(compiler.flags),
        link_flags_(compiler.flags) {
    bool sanitizer = unit.sanitizer;
    for (const Arg& option : unit.options) sanitizer = sanitizer || option.text == "-sanitizer";
    const Facts facts{{{"sanitizer", sanitizer ? "true" : "false"}}};
    profile.edit("compile", unit, facts, compile_flags_);
    profile.edit("link", unit, facts, link_flags_);
    sort_options();
  }

  std::string name() const override { return unit_.name; }

  void compile(Steps& steps) override {
    const auto prefix = std::make_shared<const Prefix>(
        Prefix{unit_.source, unit_.prefix_header, {"TILING_KEY_VAR", unit_.entry}, keys_.size()});
    for (const std::uint64_t key : keys_) {
      const std::string number = std::to_string(key);
      Job job{"key " + number, compiler_.program, {}, Dependencies::compiler};
      job.prefix = prefix;
      job.args.reserve(compile_flags_.size() + 6);
      append(job.args, compile_flags_);
      job.args.emplace_back("-DTILING_KEY_VAR=" + number + "UL");
      job.args.emplace_back("-D" + unit_.entry + "=" + unit_.name + "_" + number);
      append(job.args, {"-c", Arg::source(unit_.source), "-o", Arg::output(object(key))});
      steps.run(std::move(job));
    }
  }

  void link(Steps& steps) override {
    const Path library = work_file(unit_.name + ".so");
    Job job{"", compiler_.program, link_flags_, Dependencies::linker};
    for (const std::uint64_t key : keys_) job.args.push_back(Arg::input(object(key)));
    append(job.args, libraries_);
    append(job.args, {"-o", Arg::output(library)});
    steps.run(std::move(job));
    steps.publish(library, library.name);
  }

 protected:
  Path object(std::uint64_t key) const { return work_file(unit_.name + "_" + std::to_string(key) + ".o"); }

  void sort_options() {
    const Args& options = unit_.options;
    for (std::size_t i = 0; i < options.size(); ++i) {
      const std::string& word = options[i].text;
      if (word == "-sanitizer") continue;
      const bool links = is_for_the_linker(options[i]) || word == "-Xlinker";
      const bool has_value = word == "-l" || word == "-L" || word == "-mllvm" || word.rfind("-X", 0) == 0;
      Args& line = links ? libraries_ : compile_flags_;
      line.push_back(options[i]);
      if (is_for_both(options[i])) link_flags_.push_back(options[i]);
      if (has_value && i + 1 < options.size()) line.push_back(options[++i]);
    }
  }

  const Unit& unit_;
  const Compiler& compiler_;
  std::vector<std::uint64_t> keys_;
  Args compile_flags_;
  Args link_flags_;
  Args libraries_;
};

/// The JIT's library. It exports the entry alone: the loader would otherwise let the variants of one
/// source share their inline variables and the statics of their templates.
class ModuleRecipe final : public HostRecipe {
 public:
  ModuleRecipe(const Unit& unit, const Profile& profile, const Compiler& compiler)
      : HostRecipe(unit, profile, compiler) {
    Facts facts;
    facts.variables.emplace("kernel_type", unit.settings.at("kernel_type").text());
    profile.edit("jit_compile", unit, facts, compile_flags_);
    profile.edit("jit_link", unit, facts, link_flags_);
  }

  void compile(Steps& steps) override {
    Job job{"", compiler_.program, compile_flags_, Dependencies::compiler};
    append(job.args, {"-c", Arg::source(unit_.source), "-o", Arg::output(object(0))});
    Prefix prefix{unit_.source, unit_.prefix_header};
    for (const Arg& option : unit_.options) {
      if (option.text.rfind("-D", 0) == 0)
        prefix.variant_macros.push_back(option.text.substr(2, option.text.find('=') - 2));
    }
    job.prefix = std::make_shared<const Prefix>(std::move(prefix));
    steps.run(std::move(job));
  }

  void link(Steps& steps) override {
    const Path exports = work_file("exports.map");
    steps.write(exports, "{ global: " + unit_.entry + "; local: *; };\n");
    append(link_flags_, {"-Xlinker", {Arg::Kind::input, exports, "--version-script="}});
    HostRecipe::link(steps);
  }
};

class HostToolchain final : public Toolchain {
 public:
  HostToolchain(const Profile& profile, const Environment& environment) : profile_(profile) {
    std::string name = environment["CXX"];
    from_variable_ = !name.empty();
    if (!from_variable_) name = "c++";
    // As in make, $CXX may carry flags; a path with spaces is tried whole first.
    if (!environment.find_program(name)) {
      std::istringstream words(name);
      words >> name;
      for (std::string word; words >> word;) compiler_.flags.emplace_back(word);
    }
    const std::optional<std::string> program = environment.find_program(name);
    if (!program)
      throw Error(ErrorKind::configuration,
                  "cannot find the C++ compiler '" + name + "'; install one, or name it in CXX");
    compiler_.program = {Root::none, *program};
  }

  std::string summary() const override {
    return compiler_.program.name + (from_variable_ ? ", from CXX" : ", from PATH");
  }

  std::vector<std::unique_ptr<Recipe>> recipes(const Unit& unit) const override {
    std::vector<std::unique_ptr<Recipe>> recipes;
    recipes.push_back(std::make_unique<HostRecipe>(unit, profile_, compiler_));
    return recipes;
  }

  std::unique_ptr<Recipe> module_recipe(const Unit& unit) const override {
    return std::make_unique<ModuleRecipe>(unit, profile_, compiler_);
  }

 private:
  const Profile& profile_;
  Compiler compiler_;
  bool from_variable_ = false;
};

class HostPlugin final : public ToolchainPlugin {
 public:
  std::vector<Setting> settings() const override { return {{"tiling_keys", read_keys}}; }

  std::unique_ptr<Toolchain> open(const Profile& profile, const Environment& environment) const override {
    return std::make_unique<HostToolchain>(profile, environment);
  }
};

}  // namespace
}  // namespace kiln::host

KILN_PLUGIN(ToolchainPlugin, kiln::host::HostPlugin);
