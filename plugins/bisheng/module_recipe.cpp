#include "bisheng/module_recipe.h"

#include <algorithm>

#include "kiln/gnu_options.h"

namespace kiln::cann {
namespace {

[[noreturn]] void refuse(const std::string& reason) {
  throw Error(ErrorKind::configuration, reason);
}

/// Gives the flag lists each macro as ${macro.NAME}, and each of the preset's variables as ${NAME} and as the
/// conditions `variable: NAME` and `variable: NAME=VALUE`.
Facts facts_of(const Target& target, const Unit& unit, const Value& preset) {
  Facts facts = target.release_facts();
  facts.conditions.emplace("jit_type", unit.settings.at("kernel_type").text());
  for (const GnuOption& option : parse_gnu_options(unit.options)) {
    const std::size_t equals = option.value.find('=');
    if (option.name != "-D" || equals == std::string::npos) continue;
    facts.variables["macro." + option.value.substr(0, equals)] = option.value.substr(equals + 1);
  }
  for (const std::string& name : preset["variables"].texts()) {
    if (target.environment.variables.count(name) == 0) continue;
    facts.variables[name] = target.environment[name];
    facts.conditions.insert({{"variable", name}, {"variable", name + "=" + target.environment[name]}});
  }
  return facts;
}

void check_preset(const Value& preset, const Chip& chip, const Facts& facts) {
  preset.expect_keys({"flags", "compilers", "npu_archs", "macros", "variables", "sources"});
  const std::vector<std::string> archs = preset["npu_archs"].texts();
  if (!archs.empty() &&
      std::find(archs.begin(), archs.end(), chip.values.at("npu_arch").text()) == archs.end())
    refuse("the preset " + preset.key() + " does not support " + chip.name);
  for (const std::string& name : preset["macros"].texts()) {
    const auto macro = facts.variables.find("macro." + name);
    if (macro == facts.variables.end() || macro->second.empty())
      refuse("the preset " + preset.key() + " needs a value for " + name + " among the request's defines");
  }
}

Path compiler_of(const Toolkit& toolkit, const Value& preset) {
  const std::vector<std::string> places = preset["compilers"].texts();
  for (const std::string& place : places) {
    if (const std::optional<Path> compiler = toolkit.file(place)) return *compiler;
  }
  return toolkit.program(places.empty() ? "bisheng" : places[0].substr(places[0].rfind('/') + 1));
}

class ModuleRecipe final : public Recipe {
 public:
  ModuleRecipe(const Target& target, const Unit& unit) : name_(unit.name) {
    target.require("asc", "compiling a single-source file at run time", unit.where);
    const Value& chosen = unit.settings["preset"];
    const Value preset = chosen ? target.chip.values.at("jit_presets").at(chosen.text()) : Value();
    const Facts facts = facts_of(target, unit, preset);
    if (preset) check_preset(preset, target.chip, facts);

    job_ = {"", compiler_of(target.toolkit, preset), {}, Dependencies::compiler};
    target.profile.edit("jit", unit, facts, job_.args);
    append(job_.args, unit.options);
    if (preset["flags"]) target.profile.edit(preset["flags"].text(), unit, facts, job_.args);
    append(job_.args, {Arg::source(unit.source), "-o", Arg::output(library())});
  }

  std::string name() const override { return name_; }

  void compile(Steps& steps) override {
    steps.run(job_);
    steps.publish(library(), library().name);
  }

 private:
  Path library() const { return work_file(name_ + ".so"); }

  std::string name_;
  Job job_;
};

}  // namespace

std::unique_ptr<Recipe> make_module_recipe(const Target& target, const Unit& unit) {
  return std::make_unique<ModuleRecipe>(target, unit);
}

}  // namespace kiln::cann
