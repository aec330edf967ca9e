#include "pipeline/yaml/yaml_steps.h"

#include <algorithm>

#include "pipeline/yaml/after_link_recipe.h"
#include "pipeline/yaml/yaml_recipe.h"
#include "support/filesystem.h"
#include "support/text.h"

namespace kiln {
namespace {

/// Within one file the order is the writer's choice, as when debug information is saved before a strip.
void warn_of_outdated_files(const std::vector<YamlSteps::LaterStep>& steps, std::set<std::string>& warnings) {
  for (auto change = steps.begin(); change != steps.end(); ++change) {
    const Value& changing = change->step.source;
    if (changing["output"] || change->plugin != nullptr) continue;
    for (auto earlier = steps.begin(); earlier != change; ++earlier) {
      const Value& output = earlier->step.source["output"];
      if (!output || output.where().file == changing.where().file) continue;
      warnings.insert(output.where().str() + ": this file is made before the step at " +
                      changing.where().str() +
                      " changes the binary; to make it afterwards, remove its step there with 'run: []' and "
                      "give it again");
    }
  }
}

}  // namespace

YamlSteps::YamlSteps(Targets& targets, const Target& target, const Unit& unit, const Value& keys,
                     bool is_for_jit)
    : profile(*target.profile),
      unit(unit),
      environment(targets.environment()),
      commands(profile, unit, keys, environment, is_for_jit) {
  std::vector<StepTemplate> steps = profile.after_link();
  add_after_link(steps, keys["after_link"], profile.step_conditions(), true, warnings);
  for (StepTemplate& step : steps) {
    if (!commands.applies(step, {unit.name})) continue;
    LaterStep& later = later_steps.emplace_back(LaterStep{std::move(step)});
    if (const Value& name = later.step.source["plugin"]) {
      later.plugin = &targets.plugins().get<StagePlugin>(name.text(), name.where());
      later.plugin_file = targets.plugins().file_of(name.text());
    }
  }
  warn_of_outdated_files(later_steps, warnings);
}

std::shared_ptr<const YamlSteps> YamlSteps::of(Targets& targets, const Target& target, Unit& unit,
                                               const Value& keys, bool is_for_jit) {
  if (target.profile->steps().empty() && target.profile->after_link().empty() && !keys["after_link"])
    return nullptr;
  auto steps = std::make_shared<YamlSteps>(targets, target, unit, keys, is_for_jit);
  if (!steps->later_steps.empty()) unit.settings.set("after_link", "true");
  return steps;
}

void YamlSteps::add_to(BinaryToBuild& binary, Wanted wanted) const {
  binary.yaml = shared_from_this();
  binary.named_outputs = std::make_shared<NamedOutputs>();
  AfterLink after_link(binary.yaml, binary.named_outputs, wanted);
  after_link.check(binary.recipe->name());
  binary.recipe = profile.steps().empty()
                      ? with_after_link(std::move(binary.recipe), std::move(after_link))
                      : with_yaml_toolchain(std::move(binary.recipe), std::move(after_link));
}

std::set<std::string> YamlSteps::tools_of(Targets& targets, const Target& target) {
  const Roots roots = roots_for(target, working_folder());
  Unit unit{"kernel", "kernel", {Root::project, "kernel"}};
  unit.absolute = [&](const Path& path) { return roots.absolute(path); };
  const std::shared_ptr<const YamlSteps> yaml = of(targets, target, unit, {});
  if (!yaml) return {};
  std::vector<StepTemplate> steps = target.profile->steps();
  for (const LaterStep& later : yaml->later_steps) steps.push_back(later.step);
  std::set<std::string> tools;
  for (const StepTemplate& step : steps) {
    const Occasion occasion{unit.name, 0};
    if (step.source["plugin"] || !yaml->commands.applies(step, occasion)) continue;
    if (step.source["output"]) yaml->commands.output_name(step, occasion);
    tools.insert(roots.absolute(yaml->commands.job(step, occasion, work_file("output")).program));
  }
  return tools;
}

}  // namespace kiln
