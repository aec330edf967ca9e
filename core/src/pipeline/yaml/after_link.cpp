#include "pipeline/yaml/after_link.h"

#include "support/digest.h"
#include "support/file.h"
#include "support/text.h"

namespace kiln {

/// What a StagePlugin is given. It labels the plugin's steps, and puts what it publishes beside the binary.
class AfterLink::PluginSteps final : public Steps {
 public:
  struct Place {
    const YamlSteps::LaterStep& later;
    std::string label;
    std::string output_folder;
  };

  PluginSteps(AfterLink& owner, Steps& steps, Place place)
      : owner_(owner), steps_(steps), place_(std::move(place)) {}

  void run(Job job) override {
    job.variant = labelled(job.variant);
    steps_.run(std::move(job));
  }

  /// A Task's key holds the toolchain's code, which is not this plugin's.
  void run(Task task) override {
    task.variant = labelled(task.variant);
    task.parameters += Digest::of_file(place_.later.plugin_file).hex();
    steps_.run(std::move(task));
  }

  void write(const Path& file, std::string text) override { steps_.write(file, std::move(text)); }

  void then(std::vector<Path> files, Continuation next) override {
    steps_.then(std::move(files), [&owner = owner_, place = place_, next = std::move(next)](
                                      Steps& later, const std::vector<std::string>& contents) {
      PluginSteps steps(owner, later, place);
      next(steps, contents);
      owner.publish_added(later);
    });
  }

  void publish(const Path& file, std::string name) override {
    if (!owner_.adds_files()) return;
    if (!starts_with(name, "/")) name = join_path(place_.output_folder, name);
    owner_.added_.push_back({file, std::move(name), place_.later.step.source.where()});
  }

  void warn(std::string message) override { steps_.warn(std::move(message)); }

 private:
  std::string labelled(const std::string& variant) const {
    return variant.empty() ? place_.label : place_.label + ", " + variant;
  }

  AfterLink& owner_;
  Steps& steps_;
  const Place place_;
};

std::string distinct_label(const std::string& label, std::set<std::string>& taken) {
  std::string distinct = label;
  for (int number = 2; !taken.insert(distinct).second; ++number)
    distinct = label + " " + std::to_string(number);
  return distinct;
}

void AfterLink::check(const std::string& name) const {
  const Occasion occasion{name, {}, {work_file("input")}};
  std::map<std::string, Location> outputs;
  for (const auto& [step, plugin, plugin_file] : yaml_->later_steps) {
    const Value& output = step.source["output"];
    if (plugin != nullptr || (output && !adds_files())) continue;
    yaml_->commands.job(step, occasion, work_file("output"));
    if (!output) continue;
    const auto [first, is_new] = outputs.emplace(yaml_->commands.output_name(step, occasion), output.where());
    if (!is_new)
      output.fail("two steps would write " + first->first + "; rename this output, or the one at " +
                  first->second.str());
  }
}

Path AfterLink::run(Steps& steps, const Binary& binary) {
  const std::string output_folder(parent_of(binary.published));
  const std::string work_folder = "after_link/" + std::to_string(++binaries_) + ".";
  std::set<std::string> labels;
  const auto label_for = [&](const std::string& name) {
    return distinct_label(binaries_ == 1 ? name : name + ", " + binary.name, labels);
  };
  Path current = binary.file;
  std::size_t count = 0;
  for (const YamlSteps::LaterStep& later : yaml_->later_steps) {
    const StepTemplate& step = later.step;
    const std::string folder = work_folder + std::to_string(++count);
    if (later.plugin != nullptr) {
      const std::string& name = step.name.empty() ? step.source["plugin"].text() : step.name;
      PluginSteps own(*this, steps, {later, label_for(name), output_folder});
      current = later.plugin->after_link(own, {yaml_->unit, yaml_->profile, yaml_->environment,
                                               step.source["with"], binary.name, current, folder});
      continue;
    }
    const Value& adds = step.source["output"];
    if (adds && !adds_files()) continue;
    const Occasion occasion{binary.name, {}, {current}, {current}};
    const std::string name =
        adds ? yaml_->commands.output_name(step, occasion) : std::string(name_of(binary.published));
    const Path output = work_file(join_path(folder, name));
    Job job = yaml_->commands.job(step, occasion, output);
    job.variant = label_for(job.variant);
    steps.run(std::move(job));
    if (adds) {
      added_.push_back({output, join_path(output_folder, name), adds.where()});
    } else {
      current = output;
    }
  }
  return current;
}

void AfterLink::publish_added(Steps& steps) {
  for (const Added& added : std::exchange(added_, {}))
    publish(steps, added.file, added.name, {added.where, true});
}

void AfterLink::publish(Steps& steps, const Path& file, const std::string& name, NamedOutput output) {
  (*outputs_)[name] = std::move(output);
  steps.publish(file, name);
}

}  // namespace kiln
