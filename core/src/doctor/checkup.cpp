#include "doctor/checkup.h"

#include <algorithm>

#include "doctor/trial.h"
#include "engine/engine.h"
#include "engine/settings.h"
#include "pipeline/yaml/yaml_steps.h"
#include "pipeline/yaml/yaml_toolchain.h"
#include "support/text.h"

namespace kiln {
namespace {

using Level = Finding::Level;

Check check_cache(const Environment& environment) {
  try {
    const std::unique_ptr<Store> store = open_store({environment}, {});
    if (!store) return {"cache", {Level::warning, "there is no cache", "set KILN_CACHE_DIR or HOME"}};
    AtomicFile(join_path(store->settings().folder, "probe")).write("");
    return {"cache", {Level::ok, store->settings().folder + " can be written"}};
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::io) throw;
    return {"cache", {Level::warning, error.what(), "point KILN_CACHE_DIR at a folder that you can write"}};
  }
}

void check_plugins(const Environment& environment, std::vector<Check>& checks) {
  std::vector<std::string> sound;
  for (const PluginInfo& plugin : list_plugins_and_toolchains(environment)) {
    if (plugin.fault.empty()) {
      sound.push_back(plugin.name);
    } else {
      const std::string cure = ends_with(plugin.file, ".so") ? "rebuild or remove " : "mend or remove ";
      checks.push_back({"plugins", {Level::error, plugin.fault, cure + plugin.file}});
    }
  }
  if (!sound.empty()) checks.push_back({"plugins", {Level::ok, join(sound, ", ")}});
}

Finding profile_finding(const std::string& warning) {
  const Failure in_parts = Failure::of(Error(ErrorKind::configuration, warning));
  return {Level::warning, in_parts.summary(),
          in_parts.advice().empty() ? "correct or remove it" : in_parts.advice().front()};
}

/// Says which tools each SoC would use, and returns the trials that can be made.
std::vector<Trial> check_toolchains(const CheckupRequest& request, const Environment& environment,
                                    std::vector<Check>& checks) {
  LocalRunner runner(environment);
  Targets targets(environment, runner);
  std::vector<Soc> socs;
  for (const std::string& name : request.socs)
    socs.push_back(targets.resolve(name, request.cancellation).soc);
  try {
    if (request.socs.empty()) socs = targets.catalog().all();
  } catch (const Error& error) {
    checks.push_back(
        {"profiles", {Level::error, error.what(), "mend the file, or take it off KILN_PROFILE_PATH"}});
  }
  std::vector<Trial> trials;
  for (const Soc& soc : socs) {
    const bool required = !request.socs.empty();
    try {
      const Target& target =
          targets.open(soc, request.toolchain.empty() ? Value() : Value(request.toolchain));
      checks.push_back(
          {"toolchain", {Level::ok, target.toolchain_name + ": " + target.toolchain->summary()}, {soc.name}});
      for (Finding& finding : target.toolchain->examine())
        checks.push_back({"toolchain", std::move(finding), {soc.name}});
      for (const std::string& warning : targets.check_profiles(soc, target))
        checks.push_back({"profiles", profile_finding(warning), {soc.name}});
      if (const std::set<std::string> tools = YamlSteps::tools_of(targets, target); !tools.empty())
        checks.push_back(
            {"toolchain", {Level::ok, "the steps in YAML run " + join(tools, ", ")}, {soc.name}});
      trials.push_back({soc.name, target.toolchain_name, required, !target.profile->steps().empty()});
    } catch (const Error& error) {
      const bool lacks_a_tool = Failure::of(error).cause() == Failure::Cause::cannot_start_tool;
      const bool is_mistake = required || (error.where().file && !lacks_a_tool);
      checks.push_back({"toolchain",
                        finding_of(Failure::of(error), is_mistake ? Level::error : Level::warning),
                        {soc.name}});
    }
  }
  return trials;
}

/// What is true of several SoCs is said once.
std::vector<Check> without_repeats(std::vector<Check> checks) {
  std::vector<Check> distinct;
  for (Check& check : checks) {
    const auto same = std::find_if(distinct.begin(), distinct.end(), [&](const Check& known) {
      return known.finding.text == check.finding.text && known.profile_override == check.profile_override;
    });
    if (same == distinct.end()) {
      distinct.push_back(std::move(check));
    } else if (same->socs != check.socs) {
      same->socs.insert(same->socs.end(), check.socs.begin(), check.socs.end());
    }
  }
  return distinct;
}

}  // namespace

std::string to_string(Level level) {
  return level == Level::ok ? "ok" : level == Level::warning ? "warning" : "error";
}

std::vector<Check> check_up(const CheckupRequest& request, const Environment& environment) {
  std::vector<Check> checks = {check_cache(environment)};
  check_plugins(environment, checks);
  const std::vector<Trial> trials = check_toolchains(request, environment, checks);
  for (Check& check : run_trials(trials, environment, request.cancellation))
    checks.push_back(std::move(check));
  return without_repeats(std::move(checks));
}

}  // namespace kiln
