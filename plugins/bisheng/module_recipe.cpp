#include "bisheng/module_recipe.h"

#include <algorithm>
#include <optional>
#include <sstream>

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
  std::string language = "asc";
  for (const GnuOption& option : parse_gnu_options(unit.options)) {
    if (option.name == "-x") language = option.value;
    const std::size_t equals = option.value.find('=');
    if (option.name != "-D" || equals == std::string::npos) continue;
    facts.variables["macro." + option.value.substr(0, equals)] = option.value.substr(equals + 1);
  }
  facts.conditions.emplace("jit_language", language == "asc" ? "asc" : "other");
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

/// An object or a library among the options.
Arg input_of(const GnuOption& option) {
  if (option.affects_compile)
    refuse("a kernel has one source, so '" + option.value + "' cannot be among its options; #include it");
  return Arg::input({option.value.front() == '/' ? Root::none : Root::project, option.value});
}

/// The words that give ld.lld itself an option that was written for a driver.
Args for_linker(const GnuOption& option) {
  if (option.name.empty()) return {input_of(option)};
  if (option.name == "-Xlinker") return {option.words.back()};
  if (option.name == "-l" || option.name == "-L") return option.words;
  const std::string& text = option.words.front().text;
  if (text.rfind("-Wl,", 0) != 0)
    refuse("a device's binary is linked by ld.lld, which does not take '" + text +
           "'; give it options with -Wl,");
  Args words;
  std::istringstream list(text.substr(4));
  for (std::string word; std::getline(list, word, ',');) words.emplace_back(word);
  return words;
}

class ModuleRecipe final : public Recipe {
 public:
  ModuleRecipe(const Target& target, const Unit& unit) : name_(unit.name) {
    const Value& chosen = unit.settings["preset"];
    const Value preset = chosen ? target.chip.values.at("jit_presets").at(chosen.text()) : Value();
    const Facts facts = facts_of(target, unit, preset);
    if (facts.conditions.find("jit_language")->second == "asc")
      target.require("asc", "compiling a single-source file at run time", unit.where);
    if (preset) check_preset(preset, target.chip, facts);

    const auto is_device_only = [](const Arg& word) { return word.text == "--cce-aicore-only"; };
    if (std::any_of(unit.options.begin(), unit.options.end(), is_device_only)) {
      link_ = {"", target.toolkit.program("ld.lld")};
      target.profile.edit("jit_link", unit, facts, link_->args);
    }
    compile_ = {"", compiler_of(target.toolkit, preset), {}, Dependencies::compiler};
    target.profile.edit("jit", unit, facts, compile_.args);
    const Args libraries = sort_options(unit.options);
    if (preset["flags"]) target.profile.edit(preset["flags"].text(), unit, facts, compile_.args);

    const Path object = work_file(name_ + ".rel.o");
    compile_.args.push_back(Arg::source(unit.source));
    if (link_) link_->args.push_back(Arg::input(object));
    Args& last_line = (link_ ? *link_ : compile_).args;
    append(last_line, libraries);
    append(last_line, {"-o", Arg::output(binary())});
    if (link_) append(compile_.args, {"-o", Arg::output(object)});
  }

  std::string name() const override { return name_; }

  void compile(Steps& steps) override { steps.run(compile_); }

  void link(Steps& steps) override {
    if (link_) steps.run(*link_);
    steps.publish(binary(), binary().name);
  }

 private:
  Path binary() const { return work_file(name_ + (link_ ? ".o" : ".so")); }

  /// Puts each option on the line that takes it, and returns those that must follow the kernel's own code.
  Args sort_options(const Args& options) {
    Args libraries;
    for (const GnuOption& option : parse_gnu_options(options)) {
      Args& place = option.is_link_input               ? libraries
                    : link_ && !option.affects_compile ? link_->args
                                                       : compile_.args;
      if (link_ && &place != &compile_.args) {
        append(place, for_linker(option));
      } else {
        // After -x, the driver would take a library's path for a source.
        append(place, option.name.empty() ? Args{"-Xlinker", input_of(option)} : option.words);
      }
    }
    return libraries;
  }

  std::string name_;
  Job compile_;
  std::optional<Job> link_;
};

}  // namespace

std::unique_ptr<Recipe> make_module_recipe(const Target& target, const Unit& unit) {
  return std::make_unique<ModuleRecipe>(target, unit);
}

}  // namespace kiln::cann
