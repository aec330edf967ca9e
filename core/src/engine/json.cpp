#include "engine/json.h"

#include <algorithm>
#include <map>

#include "engine/json_text.h"
#include "pipeline/progress.h"

namespace kiln {
namespace {

Json json_of(const StepName& name) {
  return {{"binary", name.binary}, {"soc", name.soc}, {"stage", name.stage}, {"variant", name.variant}};
}

Json json_of(const Report::Binary& binary) {
  return {{"kernel", binary.kernel}, {"soc", binary.soc}, {"files", binary.files}};
}

Json json_of(const Report::Job& job) {
  Json entry = json_of(job.step);
  entry["cached"] = job.cached;
  entry["retry"] = job.retry;
  entry["start_ms"] = std::chrono::duration_cast<std::chrono::milliseconds>(job.start).count();
  entry["time_ms"] = job.time.count();
  entry["peak_memory"] = job.peak_memory;
  return entry;
}

Json json_of(const Report::Failure& failure) {
  Json entry = json_of(failure.step);
  entry["kind"] = to_string(failure.error.kind());
  entry["message"] = failure.error.what();
  entry["output"] = failure.error.output();
  entry["command"] = failure.error.command();
  return entry;
}

Json json_of(const PluginInfo& plugin) {
  return {{"name", plugin.name},
          {"file", plugin.file},
          {"interfaces", plugin.interfaces},
          {"fault", plugin.fault}};
}

template <typename Item>
Json list_of(const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(json_of(item));
  return list;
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
      {{"format", 1}, {"folder", plan.folder}, {"steps", steps}, {"binaries", list_of(plan.binaries)}});
}

std::string to_json(const Report& report) {
  return text_of({{"format", 1},
                  {"succeeded", report.succeeded()},
                  {"cancelled", report.cancelled},
                  {"binaries", list_of(report.binaries)},
                  {"jobs", list_of(report.jobs)},
                  {"failures", list_of(report.failures)},
                  {"notices", report.notices}});
}

std::string to_json(const std::vector<PluginInfo>& plugins) {
  return text_of({{"format", 1}, {"plugins", list_of(plugins)}});
}

std::string to_json(const Counts& counts) {
  std::string text = R"({"format": 1)";
  for (const auto& [name, count] : counts) text += ", " + Json(name).dump() + ": " + std::to_string(count);
  return text + "}\n";
}

std::string to_trace(const Report& report) {
  std::multimap<std::chrono::microseconds, const Report::Job*> by_start;
  for (const Report::Job& job : report.jobs) {
    if (!job.cached) by_start.emplace(job.start, &job);
  }
  Json events = Json::array();
  std::vector<std::chrono::microseconds> lanes;  // When each is free again.
  for (const auto& entry : by_start) {
    const Report::Job& job = *entry.second;
    const std::chrono::microseconds time = job.time;
    auto lane = std::find_if(lanes.begin(), lanes.end(), [&](auto free) { return free <= job.start; });
    if (lane == lanes.end()) lane = lanes.emplace(lane);
    *lane = job.start + time;
    events.push_back({{"name", label_of(job.step)},
                      {"cat", job.step.stage},
                      {"ph", "X"},
                      {"ts", job.start.count()},
                      {"dur", time.count()},
                      {"pid", 1},
                      {"tid", lane - lanes.begin() + 1},
                      {"args", {{"peak_memory", job.peak_memory}, {"retry", job.retry}}}});
  }
  return text_of({{"displayTimeUnit", "ms"}, {"traceEvents", events}});
}

std::string to_compile_commands(const ExportedBuild& exported) {
  Json entries = Json::array();
  for (const ExportedBuild::Command& command : exported.for_editors) {
    entries.push_back({{"directory", exported.folder},
                       {"file", command.source},
                       {"arguments", command.argv},
                       {"output", command.outputs.front()}});
  }
  return text_of(entries);
}

}  // namespace kiln
