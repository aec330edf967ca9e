#include "pipeline/yaml/yaml_recipe.h"

#include <algorithm>

#include "kiln/gnu_options.h"
#include "pipeline/forwarding_recipe.h"
#include "pipeline/yaml/yaml_toolchain.h"
#include "support/file.h"
#include "support/text.h"

namespace kiln {
namespace {

class YamlRecipe final : public ForwardingRecipe {
 public:
  YamlRecipe(std::unique_ptr<Recipe> recipe, AfterLink after_link)
      : ForwardingRecipe(std::move(recipe)),
        after_link_(std::move(after_link)),
        yaml_(after_link_.yaml()),
        warnings_(yaml_.warnings) {
    Occasion flow{name()};
    add_jobs(Stage::generate, flow);
    add_compiles(flow);
    add_jobs(Stage::merge, flow);
    add_jobs(Stage::link, flow);
    binaries_ = flow.previous;
    if (binaries_.empty()) {
      yaml_.profile.steps().front().source.fail("the conditions leave no step that builds " + name() +
                                                "; change a 'when' or an 'unless'");
    }
    for (const Path& file : flow.unread) {
      if (std::find(binaries_.begin(), binaries_.end(), file) != binaries_.end()) continue;
      warnings_.insert(
          outputs_.at(file.name).str() +
          ": no later step reads this output, so it is not in the binary; give one \"${inputs}\"");
    }
    for (const StepTemplate* step : steps_of(Stage::describe, flow)) {
      descriptions_.emplace_back(step, claim_output(*step, flow));
      describing_job(*step, binaries_, descriptions_.back().second);
    }
    warn_of_unused_keys();
  }

 private:
  std::vector<const StepTemplate*> steps_of(Stage stage, const Occasion& occasion) const {
    std::vector<const StepTemplate*> steps;
    for (const StepTemplate& step : yaml_.profile.steps()) {
      if (step.stage == stage && yaml_.commands.applies(step, occasion)) steps.push_back(&step);
    }
    return steps;
  }

  Path claim_output(const StepTemplate& step, const Occasion& occasion) {
    const Value& written = step.source["output"];
    const auto [first, is_new] =
        outputs_.emplace(yaml_.commands.output_name(step, occasion), written.where());
    if (is_new) return work_file(first->first);
    written.fail(first->second.str() == written.where().str()
                     ? "two keys would write " + first->first + "; put ${key} in this output"
                     : "two steps would write " + first->first + "; rename this output, or the one at " +
                           first->second.str());
  }

  /// Adds the jobs of `stage`, and moves `flow` on past them.
  void add_jobs(Stage stage, Occasion& flow) {
    const std::vector<const StepTemplate*> steps = steps_of(stage, flow);
    std::set<std::string> labels;
    for (const StepTemplate* step : steps) {
      const Path output = claim_output(*step, flow);
      Job& job = jobs_[stage].emplace_back(yaml_.commands.job(*step, flow, output));
      job.variant = steps.size() > 1 || !step->name.empty() ? distinct_label(job.variant, labels) : "";
      if (flow.key)
        job.variant = "key " + std::to_string(*flow.key) + (job.variant.empty() ? "" : ", ") + job.variant;
      // A generated source may include the files beside it.
      if (stage <= Stage::compile) job.extra_inputs = generated_;
      if (stage == Stage::generate) generated_.push_back(output);
      for (const auto& variable : step->variables) used_.insert(variable.first);
      if (step->uses("options")) stages_with_options_.insert(stage);

      if (step->uses("inputs")) flow.unread.clear();
      if (step->uses("input") && !flow.previous.empty() && !flow.unread.empty()) flow.unread.pop_back();
      flow.previous = {output};
      flow.unread.push_back(output);
    }
  }

  void add_compiles(Occasion& flow) {
    Occasion all{flow.name};
    for (const std::uint64_t key : variant_keys(yaml_.unit.settings["tiling_keys"])) {
      Occasion own = flow;
      own.key = key;
      add_jobs(Stage::compile, own);
      for (const Path& file : own.unread) {
        if (std::find(generated_.begin(), generated_.end(), file) == generated_.end())
          all.unread.push_back(file);
      }
      if (own.previous != flow.previous) all.previous.push_back(own.previous.front());
    }
    if (!all.previous.empty()) flow = std::move(all);
  }

  Job describing_job(const StepTemplate& step, const std::vector<Path>& binaries, const Path& output) const {
    return yaml_.commands.job(step, {name(), {}, binaries, binaries}, output);
  }

  void warn_of_unused_keys() {
    const auto warn_if = [&](bool is_lost, const std::string& what, const std::string& advice) {
      if (is_lost)
        warnings_.insert("the toolchain " + yaml_.profile.toolchain() + " ignores " + what + "; " + advice);
    };
    const UserOptions& given = yaml_.commands.options();
    for (const auto& [key, args] :
         {std::pair("include_dirs", &given.include_dirs), std::pair("defines", &given.defines),
          std::pair("options", &given.options)}) {
      warn_if(!args->empty() && used_.count(key) == 0, "'" + std::string(key) + "'",
              "none of its steps has \"${" + std::string(key) + "}\"");
    }
    for (const GnuOption& option : parse_gnu_options(given.options)) {
      if (stages_with_options_.empty()) break;
      const std::string word = "'" + option.words.front().text + "'";
      warn_if(!option.affects_compile && *stages_with_options_.rbegin() <= Stage::compile &&
                  !jobs_[Stage::link].empty(),
              word + " when it links", "give its link step \"${options}\"");
      warn_if(!option.affects_link && *stages_with_options_.begin() > Stage::compile &&
                  !jobs_[Stage::compile].empty(),
              word + " when it compiles", "give its compile step \"${options}\"");
    }
    warn_if(yaml_.unit.settings["tiling_keys"] && jobs_[Stage::compile].empty(), "'tiling_keys'",
            "it has no step of the stage compile");
    warn_if(wants_sanitizer(yaml_.unit) && used_.count("sanitizer_stubs") == 0 &&
                !yaml_.profile.tests_condition("sanitizer"),
            "'sanitizer'", "none of its flags or steps has 'when: {sanitizer: true}'");
  }

  void finish_binaries(Steps& steps) {
    for (Path& file : binaries_) {
      const std::string published = file.name;
      file = after_link_.run(
          steps, {file, binaries_.size() == 1 ? name() : std::string(stem_of(published)), published});
      after_link_.publish(steps, file, published, {outputs_.at(published)});
    }
    after_link_.publish_added(steps);
  }

  void add_descriptions(Steps& steps) {
    std::set<std::string> labels;
    for (const auto& [step, output] : descriptions_) {
      Job job = describing_job(*step, binaries_, output);
      job.variant = distinct_label(job.variant, labels);
      steps.run(std::move(job));
      after_link_.publish(steps, output, output.name, {outputs_.at(output.name), true});
    }
  }

  void add_steps(Stage stage, Steps& steps) override {
    forward(stage, steps);
    for (const std::string& warning : std::exchange(warnings_, {})) steps.warn(warning);
    for (Job& job : jobs_[stage]) steps.run(std::move(job));
    if (stage == Stage::link) finish_binaries(steps);
    if (stage == Stage::describe && after_link_.adds_files()) add_descriptions(steps);
  }

  AfterLink after_link_;
  const YamlSteps& yaml_;
  std::set<std::string> warnings_;
  std::map<Stage, std::vector<Job>> jobs_;
  std::map<std::string, Location> outputs_;  ///< Where each is named.
  std::vector<Path> generated_;
  std::vector<Path> binaries_;
  std::vector<std::pair<const StepTemplate*, Path>> descriptions_;
  std::set<std::string> used_;  ///< The variables of the steps that run.
  std::set<Stage> stages_with_options_;
};

}  // namespace

std::unique_ptr<Recipe> with_yaml_toolchain(std::unique_ptr<Recipe> recipe, AfterLink after_link) {
  return std::make_unique<YamlRecipe>(std::move(recipe), std::move(after_link));
}

}  // namespace kiln
