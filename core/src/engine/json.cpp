#include "engine/json.h"

#include <nlohmann/json.hpp>

namespace kiln {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const StepName& name) {
  return {{"binary", name.binary}, {"soc", name.soc}, {"stage", name.stage}, {"variant", name.variant}};
}

Json json_of(const std::vector<Report::Binary>& binaries) {
  Json list = Json::array();
  for (const Report::Binary& binary : binaries)
    list.push_back({{"kernel", binary.kernel}, {"soc", binary.soc}, {"files", binary.files}});
  return list;
}

std::string text_of(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace

std::string to_json(const Plan& plan) {
  Json steps = Json::array();
  for (const Plan::Step& step : plan.steps) {
    Json entry = json_of(step.name);
    entry["command"] = Json::array();
    entry["origins"] = Json::array();
    for (const Plan::Word& word : step.command) {
      entry["command"].push_back(word.text);
      entry["origins"].push_back(word.origin);
    }
    entry["inputs"] = step.inputs;
    entry["outputs"] = step.outputs;
    if (!step.prefix.empty()) entry["prefix"] = step.prefix;
    steps.push_back(std::move(entry));
  }
  return text_of(
      {{"format", 1}, {"folder", plan.folder}, {"steps", steps}, {"binaries", json_of(plan.binaries)}});
}

}  // namespace kiln
