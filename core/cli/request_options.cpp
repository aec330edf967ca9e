#include "cli/request_options.h"

namespace kiln::cli {

std::vector<Option> RequestOptions::declare() {
  return {
      {"FILE", "", "The project file, or its folder (default: kiln.yaml)", &file},
      {"--soc", "SOC", "Build for this SoC in place of the project's; 'auto' asks the device", &request.socs},
      {"--kernel", "NAME", "Build only this kernel", &request.kernels},
      {"--toolchain", "NAME", "Use this toolchain for every kernel", &request.toolchain},
      {"-o,--output", "DIR", "The output folder (default: kiln-out)", &request.output_dir},
      {"--layout", "NAME", "Arrange the output folder as a toolchain's package", &request.layout},
      {"-j,--jobs", "N", "Run up to N jobs at once (default: what the machine allows)", &jobs},
      {"--cache", "MODE", "How to use the cache", &cache_mode, {"enable", "force", "disable"}},
      {"--runner", "RUNNER", "Where jobs run: local, slurm or prefix:COMMAND", &runner},
      {"-v,--verbose", "", "Show every command", &verbose}};
}

Session RequestOptions::open_session(Console& console) const {
  Options options;
  options.jobs = jobs;
  options.runner = runner;
  if (!cache_mode.empty())
    options.cache_mode = static_cast<CacheMode>(Value(cache_mode).choice({"enable", "force", "disable"}));
  options.on_event = [&console](const Event& event) { console.show(event); };
  return Session(std::move(options));
}

}  // namespace kiln::cli
