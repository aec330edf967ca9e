#include "cli/request_options.h"

#include "cli/misspellings.h"
#include "cli/project_argument.h"
#include "project/command_line_macros.h"

namespace kiln::cli {

std::vector<Option> RequestOptions::declare() {
  return {
      {"FILE", "", "The project file, or its folder (default: kiln.yaml)", &file},
      {"--soc",
       "SOC",
       "Build for this SoC in place of the project's; 'auto' asks the device",
       &request.socs,
       {},
       Option::Names::socs},
      {"--kernel", "NAME", "Build only this kernel", &request.kernels, {}, Option::Names::kernels},
      {"--toolchain",
       "NAME",
       "Use this toolchain for every kernel",
       &request.toolchain,
       {},
       Option::Names::toolchains},
      {"-D,--define", "NAME[=VALUE]", "Define a macro in every kernel, whatever the project says", &macros},
      {"-o,--output", "DIR", "The output folder (default: kiln-out)", &request.output_dir},
      {"--layout", "NAME", "Arrange the output folder as a toolchain's package", &request.layout},
      {"-j,--jobs", "N", "Run up to N jobs at once (default: what the machine allows)", &jobs},
      {"--cache", "MODE", "How to use the cache", &cache_mode, {"enable", "force", "disable"}},
      {"--runner",
       "RUNNER",
       "Where jobs run: local, slurm or prefix:COMMAND",
       &runner,
       {},
       Option::Names::runners},
      {"-v,--verbose", "", "Show every command", &verbose},
      {"-q,--quiet", "", "Show only problems", &quiet}};
}

Console::Verbosity RequestOptions::verbosity() const {
  if (verbose && quiet)
    throw Error(ErrorKind::configuration, "--verbose and --quiet exclude each other; give one");
  return verbose ? Console::Verbosity::verbose
         : quiet ? Console::Verbosity::quiet
                 : Console::Verbosity::usual;
}

Project RequestOptions::project() const {
  Project project = load_project(file, !request.socs.empty() || !request.kernels.empty());
  CommandLineMacros::add(project, macros);
  return project;
}

Session RequestOptions::open_session(Console& console) const {
  Options options;
  for (const std::string& slip : misspelt_variables(options.environment))
    console.warning("kiln: warning: " + slip);
  options.jobs = jobs;
  options.runner = runner;
  if (!cache_mode.empty())
    options.cache_mode = static_cast<CacheMode>(Value(cache_mode).choice({"enable", "force", "disable"}));
  options.on_event = [&console](const Event& event) { console.show(event); };
  return Session(std::move(options));
}

}  // namespace kiln::cli
