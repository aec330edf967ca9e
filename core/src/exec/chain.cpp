#include "exec/executor.h"

namespace kiln {

Executor::Node& Executor::Chain::new_node() {
  Node& node = nodes_.emplace_back();
  node.chain = this;
  node.step.scope = &scope_;
  return node;
}

Artifact* Executor::Chain::artifact(const Path& file) const {
  const auto found = file.root == Root::work ? made_.find(file.name) : made_.end();
  return found == made_.end() ? nullptr : found->second.second;
}

Artifact* Executor::Chain::need(Node& node, const Path& file) {
  if (file.root != Root::work) return nullptr;
  const auto found = made_.find(file.name);
  if (found == made_.end())
    throw Error(ErrorKind::toolchain, "the toolchain reads " + file.name + ", which no earlier step makes");
  node.needs.push_back(found->second.first);
  return found->second.second;
}

void Executor::Chain::declare_outputs(Node& node) {
  for (Artifact& output : node.step.outputs) {
    bool taken =
        output.path.root == Root::work && !made_.try_emplace(output.path.name, &node, &output).second;
    for (const auto& input : node.step.inputs) taken = taken || *input.first == output.path;
    if (taken)
      throw Error(ErrorKind::toolchain,
                  "the toolchain writes over " + output.path.name + "; each step needs outputs of its own");
  }
  if (node.step.outputs.empty())
    throw Error(ErrorKind::toolchain, "the toolchain names no output for " + node.step.label);
  added_.push_back(&node);
}

const Step& Executor::Chain::add(Stage stage, std::variant<Job, Task> work) {
  Node& node = new_node();
  node.step.prepare(scope_, stage, std::move(work));
  for (auto& [path, artifact] : node.step.inputs) artifact = need(node, *path);
  declare_outputs(node);
  return node.step;
}

void Executor::Chain::add_text(const Path& file, std::string contents) {
  Node& node = new_node();
  node.step.prepare_text(scope_, file, std::move(contents));
  declare_outputs(node);
}

void Executor::Chain::after(const std::vector<Path>& files, Callback callback) {
  Node& node = new_node();
  node.callback = std::move(callback);
  for (const Path& file : files) need(node, file);
  added_.push_back(&node);
}

void Executor::Chain::finally(Callback callback) {
  last_ = &new_node();
  last_->callback = std::move(callback);
}

}  // namespace kiln
