#include "ascend/opc/operator_script.h"

#include <set>

#include "python_programs.h"
#include "util/sha256.h"

namespace kiln::opc {
namespace {

class ScriptRecipe final : public Recipe {
 public:
  ScriptRecipe(const PythonJob& job, const Environment& environment, std::string op_type)
      : job_(job), environment_(environment), op_type_(std::move(op_type)) {}

  std::string name() const override { return op_type_; }
  void compile(Steps& /*steps*/) override {}
  void generate(Steps& steps) override { steps.publish(job_.add_to(steps, environment_), "answer"); }

 private:
  const PythonJob& job_;
  const Environment& environment_;
  std::string op_type_;
};

json request_for(const Context& context) {
  const CommandLine& line = context.line;
  const std::optional<std::string> impl_mode = line.impl_mode();
  return {{"main_func", line["main_func"]},
          {"op_type", context.parameters.op_type},
          {"entries", context.parameters.entries},
          {"soc", line["soc_version"]},
          {"short_soc", short_soc_name(context.target)},
          {"impl_mode", impl_mode ? json(*impl_mode) : json()},
          {"marks_optional_operands", line.key_mode() == 0 || line["optional_input_mode"] == kPlaceholders},
          {"deterministic",
           line.builds_both_modes() ? json::array({"true", "false"}) : json::array({line["deterministic"]})}};
}

/// The variables in which `environment` may differ from the one that the script saw.
std::set<std::string> changed_variables(const json& answer, const Environment& environment) {
  std::set<std::string> names;
  for (const auto& [name, seen] : answer.at("variables").items()) {
    if (seen != (environment.variables.count(name) != 0 ? json(environment[name]) : json()))
      names.insert(name);
  }
  for (const auto& [name, seen] : answer.at("programs").items()) {
    const std::optional<std::string> found = environment.find_program(name);
    if (seen != (found ? json(*found) : json())) names.insert("PATH");
  }
  if (answer.at("reads_all")) {
    for (const auto& variable : environment.variables) names.insert(variable.first);
  }
  return names;
}

}  // namespace

json run_operator_script(const Context& context, const std::string& folder) {
  const Environment& environment = context.target.environment;
  const std::string& op_type = context.parameters.op_type;
  PythonJob job{"script", kRunScript, request_for(context), {context.line.script, folder}};
  const KernelSpec kernel{"script", without_variables(context.line.script), "script"};

  // Which variables matter is known only once the script has run. So the step is first asked for with none in
  // its key, and then again with each one that has changed since that answer was stored.
  for (std::set<std::string> keyed;;) {
    const auto make_recipe = [&](const Unit&) {
      return std::make_unique<ScriptRecipe>(job, environment, op_type);
    };
    json answer =
        json::parse(context.host.build(kernel, make_recipe, FrontEnd::Host::Product::other).at(0).contents);
    const std::size_t before = keyed.size();
    keyed.merge(changed_variables(answer, environment));
    if (keyed.size() == before) {
      if (answer.contains("refused")) leave_to_vendor(answer["refused"]);
      return answer;
    }

    std::string values;
    for (const std::string& name : keyed)
      values += name + (environment.variables.count(name) != 0 ? "=" + environment[name] : "") + '\0';
    job.request["variables"] = util::sha256(values);
  }
}

}  // namespace kiln::opc
