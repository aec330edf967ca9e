#include "pipeline/targets.h"

#include <algorithm>

#include "kiln/device_probe.h"
#include "pipeline/yaml/yaml_toolchain.h"
#include "profile/profile_check.h"
#include "support/text.h"

namespace kiln {

SocMatch Targets::detect(const Cancellation& cancellation) {
  constexpr std::chrono::seconds kTimeLimit(5);
  const DeviceProbe::Ask ask = [&](std::vector<std::string> argv) -> std::optional<std::string> {
    const std::optional<std::string> program = environment_.find_program(argv.at(0));
    if (!program) throw Error(ErrorKind::configuration, argv[0] + " is not on PATH");
    argv[0] = *program;
    const ProcessResult answer = runner_.run({argv, "", kTimeLimit}, cancellation);
    if (answer.timed_out) {
      throw Error(ErrorKind::configuration,
                  shell_line(argv) + " gave no answer within " + std::to_string(kTimeLimit.count()) + " s");
    }
    return answer.succeeded() ? std::optional(answer.out) : std::nullopt;
  };
  std::vector<std::string> causes;
  for (const Value& name : catalog_.naming()["device_probes"].items()) {
    std::string reported;
    try {
      reported = plugins_.get<DeviceProbe>(name.text()).detect(ask);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::cancelled) throw;
      causes.emplace_back(error.what());
      continue;
    }
    SocMatch match = resolve_soc(catalog_, reported, NameSource::device);
    if (match.part.empty()) match.part = reported;
    return match;
  }
  throw Error(ErrorKind::configuration,
              "cannot detect the SoC: " + join(causes, "; ") + "\nnote: name one of " + list_socs(catalog_));
}

const SocMatch& Targets::resolve(const Value& spelling, const Cancellation& cancellation) {
  return matches_.get(spelling.text(), [&] {
    return same_key(spelling.text(), "auto") ? detect(cancellation)
                                             : resolve_soc(catalog_, spelling, NameSource::person);
  });
}

const Value& Targets::toolchain_for(const Soc& soc, const Value& toolchain) {
  const Value& chosen = toolchain ? toolchain : soc.inherited("toolchain");
  if (!chosen)
    soc.layers.back()->fail("the profile '" + soc.name +
                            "' needs a 'toolchain', or 'extends' to inherit one");
  return chosen;
}

std::unique_ptr<ToolchainProfile> Targets::read_profile(const Soc& soc, const std::string& toolchain) {
  auto profile = std::make_unique<ToolchainProfile>(catalog_, soc, toolchain);
  check_step_variables(catalog_, *profile);
  return profile;
}

const Target& Targets::open(const Soc& soc, const Value& toolchain) {
  const Value& chosen = toolchain_for(soc, toolchain);
  const std::string name = lower(chosen.text());
  return targets_.get(soc.name + " " + name, [&] {
    const std::vector<const Value*> configuration = catalog_.toolchain_layers(name);
    const bool is_yaml(last_setting(configuration, "steps"));
    if (!is_yaml && plugins_.find_file(name).empty()) fail_unknown(chosen);
    const auto* plugin = is_yaml ? nullptr : &plugins_.get<ToolchainPlugin>(name, chosen.where());
    Target target{name, is_yaml ? catalog_.toolchain_file(name) : plugins_.file_of(name),
                  is_yaml ? yaml_settings(configuration) : plugin->settings(), read_profile(soc, name)};
    target.toolchain = is_yaml ? open_yaml_toolchain(configuration, environment_)
                               : plugin->open(*target.profile, environment_);
    return target;
  });
}

void Targets::fail_unknown(const Value& toolchain) {
  const std::string name = lower(toolchain.text());
  const std::string start = "no plugin '" + name + "': " + plugins_.absence_of(name) + ", and ";
  const std::vector<std::string> known = toolchains();
  const std::string advice = suggest(name, {known.begin(), known.end()});
  if (const std::string file = catalog_.toolchain_file(name); !file.empty()) {
    const bool is_a_base = catalog_.is_shipped(*catalog_.toolchain_layers(name).back());
    toolchain.fail(start + file + " has no 'steps'" +
                   (is_a_base ? advice : "; add them, or set KILN_PLUGIN_PATH"));
  }
  toolchain.fail(start + "no folder of KILN_PROFILE_PATH has toolchains/" + name + ".yaml" + advice);
}

bool Targets::is_toolchain(const std::string& name) {
  try {
    return last_setting(catalog_.toolchain_layers(name), "steps") ||
           (!plugins_.find_file(name).empty() && plugins_.find<ToolchainPlugin>(name) != nullptr);
  } catch (const Error&) {
    return true;
  }
}

std::vector<std::string> Targets::toolchains() {
  const std::vector<std::string> plugins = plugins_.names_with(ToolchainPlugin::kName);
  std::set<std::string> all(plugins.begin(), plugins.end());
  for (std::string& name : catalog_.toolchain_names()) {
    if (is_toolchain(name)) all.insert(std::move(name));
  }
  return {all.begin(), all.end()};
}

std::vector<std::string> Targets::names() {
  std::vector<std::string> all = plugins_.names();
  for (std::string& name : catalog_.toolchain_names()) {
    if (std::find(all.begin(), all.end(), name) == all.end()) all.push_back(std::move(name));
  }
  return all;
}

std::vector<ToolchainPlugin::Setting> Targets::settings_of(const std::string& toolchain) {
  const std::vector<const Value*> configuration = catalog_.toolchain_layers(toolchain);
  if (last_setting(configuration, "steps")) return yaml_settings(configuration);
  const auto* plugin = plugins_.find<ToolchainPlugin>(toolchain);
  return plugin != nullptr ? plugin->settings() : std::vector<ToolchainPlugin::Setting>();
}

std::set<std::string> Targets::check_profiles(const Soc& soc, const Target& target, const Value& project) {
  std::set<std::string> warnings = target.profile->warnings();
  for (std::string& fault : faults_of_profile_path(catalog_.folders())) warnings.insert(std::move(fault));
  if (!catalog_.users_profiles().empty() || !target.profile->steps().empty())
    check_retry_rules(*target.profile, target.toolchain->toolkit(), warnings);
  std::vector<const Value*> others = {&project};
  for (const Value* layer : catalog_.toolchain_layers(target.toolchain_name)) {
    if (!catalog_.is_shipped(*layer)) others.push_back(layer);
  }
  warnings.merge(find_unread_values(catalog_, soc, *target.profile, project));
  warnings.merge(find_stray_names(catalog_, others,
                                  {[this](const std::string& name) { return is_toolchain(lower(name)); },
                                   [this] { return toolchains(); }}));
  return warnings;
}

}  // namespace kiln
