#include "front_end/host.h"

#include "pipeline/yaml/yaml_steps.h"
#include "project/kernel_keys.h"

namespace kiln {

const Profile& FrontEndHost::open(const std::string& part, const std::string& toolchain) {
  const SocMatch& match = engine_.targets().resolve(part, cancellation_);
  // A family's name may mean another chip to the other tool.
  if (match.part != part) throw Error(ErrorKind::configuration, "'" + part + "' is not a chip's full name");
  target_ = &engine_.targets().open(match.soc, toolchain);
  return *target_->profile;
}

std::vector<FrontEnd::File> FrontEndHost::build(const KernelSpec& kernel, const MakeRecipe& make_recipe,
                                                Product product) {
  if (target_ == nullptr) throw Error(ErrorKind::configuration, "the front end has chosen no SoC");
  Project project(working_folder());
  project.add(kernel);
  const Value& keys = project.document()["kernels"].items()[0];
  check_core_keys(keys);

  Selection selection;
  Roots roots = roots_for(*target_, project.folder());
  Unit unit = make_unit(keys, target_->profile->soc(), roots, engine_.environment(), selection.warnings);
  const std::shared_ptr<const YamlSteps> yaml =
      product == Product::binary ? YamlSteps::of(engine_.targets(), *target_, unit, keys) : nullptr;
  std::unique_ptr<Recipe> recipe = make_recipe(unit);
  const TemporaryFolder work(temporary_root(engine_.environment()));
  roots.bind(Root::work, work.path());
  // The foreign build decides when to give up.
  Scope scope = make_scope(recipe->name(), *target_, unit, roots, {std::chrono::hours(24 * 365)});
  scope.task_code = plugin_file_;
  scope.work_is_temporary = true;
  scope.siblings.count = Siblings::kInOtherProcesses;
  selection.binaries.push_back({target_, &unit, std::move(recipe), std::move(scope)});
  if (yaml) {
    yaml->add_to(selection.binaries.back(), YamlSteps::Wanted::binary);
    for (const YamlSteps::LaterStep& later : yaml->later_steps) {
      if (const Value& output = later.step.source["output"])
        messages.push_back(
            {Event::Kind::warning, "",
             output.where().str() + ": " + name_ + " has no place for this file, so its step is left out"});
    }
  }

  if (!context_) context_.emplace(engine_.local_services(limiter_), cancellation_, name_);
  const EventSink keep_message = [this](const Event& event) {
    if (event.kind == Event::Kind::output || event.kind == Event::Kind::warning) messages.push_back(event);
  };
  const BuiltBinary built = build_one(selection, *context_, keep_message);

  const RecipeSteps& steps = built.run->recipes.front();
  for (const Step* step : steps.steps()) {
    if (step->job() == nullptr || !step->result) continue;
    if (step->result->cached) {
      time_saved += std::chrono::milliseconds(context_->build_log.find(step->id).milliseconds);
    } else {
      ++jobs_run;
    }
  }
  Artifacts& artifacts = built.run->executor.runner().artifacts();
  std::vector<FrontEnd::File> files;
  for (const RecipeSteps::Publication& publication : steps.publications())
    files.push_back({publication.name, artifacts.contents(steps.artifact_of(publication))});
  return files;
}

}  // namespace kiln
