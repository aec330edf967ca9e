#include "exec/step.h"

namespace kiln {

Digest Artifact::digest() const {
  const std::lock_guard lock(maker->digest_mutex);
  return digest_;
}

void Artifact::set_digest(const Digest& digest) {
  const std::lock_guard lock(maker->digest_mutex);
  digest_ = digest;
}

std::string Artifact::absolute_path() const {
  return maker->scope->roots.absolute(path);
}

std::string_view Step::variant() const {
  if (const Job* command = job()) return command->variant;
  const Task* task = std::get_if<Task>(&work);
  return task != nullptr ? std::string_view(task->variant) : std::string_view();
}

void Step::prepare(const Scope& of, Stage in, std::variant<Job, Task> what) {
  scope = &of;
  stage = in;
  std::visit([&](auto& item) { work = std::move(item); }, what);
  label = scope->label().append(": ").append(to_string(stage));
  if (!variant().empty()) label.append(" ").append(variant());
  id = Digest::of(label);
  if (const Job* command = job()) {
    for (const Arg& arg : command->args) {
      if (arg.kind == Arg::Kind::source || arg.kind == Arg::Kind::input)
        inputs.emplace_back(&arg.path, nullptr);
      if (arg.is_output()) outputs.emplace_back(arg.path, *this, arg.kind == Arg::Kind::text_output);
    }
    for (const Path& path : command->extra_inputs) inputs.emplace_back(&path, nullptr);
  } else if (const Task* task = std::get_if<Task>(&work)) {
    for (const Path& path : task->inputs) inputs.emplace_back(&path, nullptr);
    outputs.emplace_back(task->output, *this, task->output_is_text);
  }
}

void Step::prepare_text(const Scope& of, const Path& file, std::string contents) {
  scope = &of;
  stage = Stage::generate;
  outputs.emplace_back(file, *this, false).set_digest(Digest::of(contents));
  work = Text{std::move(contents)};
}

std::vector<std::string> command_of(const Path& program, const Args& args, const Roots& roots) {
  std::vector<std::string> argv;
  argv.reserve(args.size() + 1);
  argv.push_back(roots.absolute(program));
  for (const Arg& arg : args) argv.push_back(spell(arg, roots));
  return argv;
}

}  // namespace kiln
