#include "ops/operator/dot.h"

#include <iomanip>
#include <map>
#include <sstream>

#include "support/file.h"
#include "support/text.h"

namespace kiln {

std::string to_dot(const Plan& plan) {
  std::ostringstream dot;
  std::map<std::string, std::string> files;
  const auto node_of = [&](const std::string& file) {
    const auto [node, is_new] = files.try_emplace(file, "file" + std::to_string(files.size()));
    if (is_new) dot << "  " << node->second << " [label=" << std::quoted(name_of(file)) << "];\n";
    return node->second;
  };
  dot << "digraph plan {\n";
  for (const Plan::Step& step : plan.steps) {
    const std::string node = "step" + std::to_string(&step - plan.steps.data());
    const std::string label = step.name.stage + " " + step.name.variant;
    dot << "  " << node << " [shape=box, label=" << std::quoted(trim(label)) << "];\n";
    std::string edges;
    for (const std::string& file : step.inputs) edges += "  " + node_of(file) + " -> " + node + ";\n";
    for (const std::string& file : step.outputs) edges += "  " + node + " -> " + node_of(file) + ";\n";
    dot << edges;
  }
  dot << "}\n";
  return dot.str();
}

}  // namespace kiln
