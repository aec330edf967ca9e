#include "pipeline/targets.h"

#include "kiln/device_probe.h"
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

const Target& Targets::open(const Soc& soc, const Value& toolchain) {
  const Value& chosen = toolchain_for(soc, toolchain);
  const std::string name = lower(chosen.text());
  return targets_.get(soc.name + " " + name, [&] {
    const auto& plugin = plugins_.get<ToolchainPlugin>(name, chosen.where());
    Target target{name, plugins_.file_of(name), plugin.settings(),
                  std::make_unique<ToolchainProfile>(catalog_, soc, name)};
    target.toolchain = plugin.open(*target.profile, environment_);
    return target;
  });
}

}  // namespace kiln
