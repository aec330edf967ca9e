#include "pipeline/yaml/after_link_recipe.h"

#include <algorithm>
#include <variant>

#include "pipeline/forwarding_recipe.h"
#include "support/file.h"
#include "support/text.h"

namespace kiln {
namespace {

/// Holds a recipe's calls back. A recipe describes its binary before it publishes it, so only the later
/// call shows what the earlier one must read.
struct RecordedSteps final : Steps {
  struct Text {
    Path file;
    std::string contents;
  };
  struct Wait {
    std::vector<Path> files;
    Continuation next;
  };
  struct Call {
    Stage stage;
    std::variant<Job, Task, Text, Wait> work;

    std::vector<Path*> inputs();
    std::vector<Path> outputs() const;
  };
  struct Publication {
    Stage stage;
    Path file;
    std::string name;
  };

  void run(Job job) override { calls.push_back({stage, std::move(job)}); }
  void run(Task task) override { calls.push_back({stage, std::move(task)}); }
  void write(const Path& file, std::string text) override {
    calls.push_back({stage, Text{file, std::move(text)}});
  }
  void then(std::vector<Path> files, Continuation next) override {
    calls.push_back({stage, Wait{std::move(files), std::move(next)}});
  }
  void publish(const Path& file, std::string name) override {
    publications.push_back({stage, file, std::move(name)});
  }
  void warn(std::string message) override { warnings.push_back(std::move(message)); }

  Stage stage = Stage::discover;
  std::vector<Call> calls;
  std::vector<Publication> publications;
  std::vector<std::string> warnings;
};

std::vector<Path*> RecordedSteps::Call::inputs() {
  std::vector<Path*> paths;
  const auto add = [&](std::vector<Path>& files) {
    for (Path& file : files) paths.push_back(&file);
  };
  if (Job* job = std::get_if<Job>(&work)) {
    for (Arg& arg : job->args) {
      if (arg.kind == Arg::Kind::input || arg.kind == Arg::Kind::source) paths.push_back(&arg.path);
    }
    add(job->extra_inputs);
  }
  if (Task* task = std::get_if<Task>(&work)) add(task->inputs);
  if (Wait* wait = std::get_if<Wait>(&work)) add(wait->files);
  paths.erase(
      std::remove_if(paths.begin(), paths.end(), [](const Path* path) { return path->root != Root::work; }),
      paths.end());
  return paths;
}

std::vector<Path> RecordedSteps::Call::outputs() const {
  if (const Task* task = std::get_if<Task>(&work)) return {task->output};
  if (const Text* text = std::get_if<Text>(&work)) return {text->file};
  std::vector<Path> paths;
  if (const Job* job = std::get_if<Job>(&work)) {
    for (const Arg& arg : job->args) {
      if (arg.is_output()) paths.push_back(arg.path);
    }
  }
  return paths;
}

class AfterLinkRecipe final : public ForwardingRecipe {
 public:
  AfterLinkRecipe(std::unique_ptr<Recipe> recipe, AfterLink after_link)
      : ForwardingRecipe(std::move(recipe)), after_link_(std::move(after_link)) {}

 private:
  using Call = RecordedSteps::Call;
  using Publication = RecordedSteps::Publication;
  using Wait = RecordedSteps::Wait;

  /// What is known of a work file.
  struct File {
    std::size_t order = 0;        ///< Of the step that makes it, from 1.
    bool is_description = false;  ///< It is made in the last stage, or from a binary.
    bool is_made = false;         ///< That step has been passed on.
    bool was_read = false;        ///< By a step that has been passed on.
  };

  struct Binary : AfterLink::Binary {
    std::optional<Path> final_file;
  };

  void add_steps(Stage stage, Steps& steps) override {
    if (stage == Stage::discover) {
      for (const std::string& warning : after_link_.yaml().warnings) steps.warn(warning);
    }
    if (after_link_.yaml().later_steps.empty()) return forward(stage, steps);
    if (stage == Stage::discover) {
      forward(stage, recorded_);
      note_files(recorded_, false);
    } else if (stage == Stage::generate) {
      for (const Stage each : kStagesAfterDiscovery) forward(recorded_.stage = each, recorded_);
      note_files(recorded_, false);
      find_binaries(recorded_);
    }
    pass_on(recorded_, stage, steps);
    if (stage != Stage::discover && stage != Stage::describe) return;
    has_all_stages_ = stage == Stage::describe;
    conclude(recorded_, steps);
    recorded_ = {};
  }

  void resume(Stage stage, const Wait& wait, bool reads_a_binary, Steps& steps,
              const std::vector<std::string>& contents) {
    RecordedSteps recorded;
    recorded.stage = stage;
    wait.next(recorded, contents);
    --waits_;
    note_files(recorded, reads_a_binary);
    if (reads_a_binary && stage != Stage::describe) check_builds_nothing(recorded);
    if (stage != Stage::discover) find_binaries(recorded);
    pass_on(recorded, stage, steps);
    conclude(recorded, steps);
  }

  [[noreturn]] void refuse(const std::string& reason) const {
    const YamlSteps& yaml = after_link_.yaml();
    yaml.later_steps.front().step.source.fail(
        "no step can follow the link of the toolchain " + yaml.profile.toolchain() + ", as " + reason +
        "; add 'unless: {toolchain: " + yaml.profile.toolchain() + "}'");
  }

  void check_builds_nothing(const RecordedSteps& recorded) const {
    const auto is_job = [](const Call& call) { return std::holds_alternative<Job>(call.work); };
    if (std::any_of(recorded.calls.begin(), recorded.calls.end(), is_job))
      refuse("it goes on building from the file that it published last");
  }

  void note_files(const RecordedSteps& recorded, bool follows_a_binary) {
    for (const Call& call : recorded.calls) {
      for (const Path& output : call.outputs())
        files_[output.name] = {++steps_seen_, follows_a_binary || call.stage == Stage::describe};
    }
  }

  Binary* binary_at(const Path& file) {
    const auto found = std::find_if(binaries_.begin(), binaries_.end(),
                                    [&](const Binary& binary) { return binary.file == file; });
    return found == binaries_.end() ? nullptr : &*found;
  }

  /// Whether a continuation of a later stage may yet make the binary, so that this is a file kept on the way.
  static bool is_on_the_way(const Publication& publication, const RecordedSteps& recorded) {
    return std::any_of(recorded.calls.begin(), recorded.calls.end(), [&](const Call& call) {
      const Wait* wait = std::get_if<Wait>(&call.work);
      return wait != nullptr && call.stage > publication.stage && call.stage != Stage::describe &&
             std::find(wait->files.begin(), wait->files.end(), publication.file) == wait->files.end();
    });
  }

  void find_binaries(RecordedSteps& recorded) {
    const std::vector<Publication>& all = recorded.publications;
    std::vector<const Publication*> found;
    for (auto one = all.rbegin(); one != all.rend(); ++one) {
      if (ends_with(one->name, ".json") || files_[one->file.name].is_description) continue;
      const std::string stem = one->name.substr(0, one->name.size() - extension_of(one->name).size());
      const bool has_sidecar = one != all.rbegin() && std::prev(one)->name == stem + ".json";
      const bool is_last = found.empty() && binaries_.empty() && !is_on_the_way(*one, recorded);
      if (has_sidecar || is_last) found.insert(found.begin(), &*one);
    }
    for (const Publication* one : found) {
      if (binary_at(one->file) != nullptr) continue;
      if (files_[one->file.name].was_read && all.size() > 1)
        refuse("it describes its binary during the link");
      const bool is_alone = found.size() == 1 && binaries_.empty();
      binaries_.push_back({{one->file, is_alone ? name() : std::string(stem_of(one->name)), one->name}});
    }
    if (binaries_.empty()) find_described_file(recorded);
  }

  /// A recipe may publish its binary only once it has seen it.
  void find_described_file(RecordedSteps& recorded) {
    const Path* latest = nullptr;
    for (Call& call : recorded.calls) {
      if (call.stage != Stage::describe) continue;
      for (const Path* input : call.inputs()) {
        const File& file = files_[input->name];
        if (!file.is_description && (latest == nullptr || file.order > files_[latest->name].order))
          latest = input;
      }
    }
    if (latest != nullptr) binaries_.push_back({{*latest, name(), std::string(name_of(latest->name))}});
  }

  void finish(Binary& binary, Steps& steps) {
    if (!binary.final_file) binary.final_file = after_link_.run(steps, binary);
  }

  /// Returns whether the call reads a binary.
  bool use_final_files(Call& call, Steps& steps) {
    std::set<const Binary*> seen;
    for (Path* input : call.inputs()) {
      files_[input->name].was_read = true;
      Binary* binary = binary_at(*input);
      if (binary == nullptr) continue;
      finish(*binary, steps);
      // Work in process that lists it a second time gets it as it was linked.
      if (seen.insert(binary).second || std::holds_alternative<Job>(call.work)) *input = *binary->final_file;
    }
    return !seen.empty();
  }

  void pass_on(RecordedSteps& recorded, Stage stage, Steps& steps) {
    for (std::string& warning : std::exchange(recorded.warnings, {})) steps.warn(std::move(warning));
    for (Call& call : recorded.calls) {
      if (call.stage != stage) continue;
      const bool reads_a_binary = use_final_files(call, steps);
      for (const Path& output : call.outputs()) files_[output.name].is_made = true;
      if (Job* job = std::get_if<Job>(&call.work)) steps.run(std::move(*job));
      if (Task* task = std::get_if<Task>(&call.work)) steps.run(std::move(*task));
      if (auto* text = std::get_if<RecordedSteps::Text>(&call.work))
        steps.write(text->file, std::move(text->contents));
      if (Wait* wait = std::get_if<Wait>(&call.work)) {
        ++waits_;
        steps.then(wait->files,
                   [this, stage, wait = *wait, reads_a_binary](Steps& later, const auto& contents) {
                     resume(stage, wait, reads_a_binary, later, contents);
                   });
      }
    }
    if (stage < Stage::link && !has_all_stages_) return;
    for (Binary& binary : binaries_) {
      if (files_[binary.file.name].is_made) finish(binary, steps);
    }
  }

  /// Publishes, unless a continuation has yet to make a binary.
  void conclude(const RecordedSteps& recorded, Steps& steps) {
    held_.insert(held_.end(), recorded.publications.begin(), recorded.publications.end());
    const auto is_finished = [](const Binary& binary) { return binary.final_file.has_value(); };
    if (waits_ > 0 && !std::all_of(binaries_.begin(), binaries_.end(), is_finished)) return;
    for (Publication& one : std::exchange(held_, {})) {
      const Binary* binary = binary_at(one.file);
      // The same file may also be kept, under another name, as a product of an earlier stage.
      const bool is_binary = binary != nullptr && binary->final_file &&
                             (one.name == binary->published || one.stage >= Stage::link);
      has_published_ = has_published_ || is_binary;
      steps.publish(is_binary ? *binary->final_file : one.file, std::move(one.name));
    }
    after_link_.publish_added(steps);
    if (has_all_stages_ && waits_ == 0 && !has_published_)
      refuse("it publishes no binary that kiln can tell");
  }

  AfterLink after_link_;
  RecordedSteps recorded_;
  std::map<std::string, File> files_;
  std::vector<Binary> binaries_;
  std::vector<Publication> held_;
  std::size_t steps_seen_ = 0;
  std::size_t waits_ = 0;  ///< Continuations that have not run yet.
  bool has_all_stages_ = false;
  bool has_published_ = false;
};

}  // namespace

std::unique_ptr<Recipe> with_after_link(std::unique_ptr<Recipe> recipe, AfterLink after_link) {
  return std::make_unique<AfterLinkRecipe>(std::move(recipe), std::move(after_link));
}

}  // namespace kiln
