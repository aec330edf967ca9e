#include <algorithm>
#include <utility>

#include "cli/build_files.h"
#include "cli/request_options.h"
#include "cli/result_files.h"
#include "engine/engine.h"
#include "engine/json.h"
#include "support/text.h"

namespace kiln::cli {
namespace {

/// The words of a command, grouped by the line that they were written on.
std::string origins_of(const Plan::Step& step) {
  std::vector<std::pair<std::string, std::vector<std::string>>> groups;
  for (const Plan::Word& word : step.command) {
    if (word.origin.empty()) continue;
    const std::string line = word.origin.substr(0, word.origin.rfind(':'));
    auto group =
        std::find_if(groups.begin(), groups.end(), [&](const auto& known) { return known.first == line; });
    if (group == groups.end()) group = groups.insert(group, {line, {}});
    group->second.push_back(word.text);
  }
  std::string text;
  for (const auto& [line, words] : groups) text += "    " + line + ": " + shell_line(words) + "\n";
  return text;
}

void show(const Plan& plan) {
  std::string last_origins;
  for (const Plan::Step& step : plan.steps) {
    std::vector<std::string> argv;
    for (const Plan::Word& word : step.command) argv.push_back(word.text);
    print(label_of(step.name) + "\n  " +
          (argv.empty() ? "(in process) " + join(step.outputs, " ") : shell_line(argv)) + "\n");
    // Variants mostly share their flags, so origins are shown only where they change.
    const std::string origins = origins_of(step) + (step.prefix.empty() ? "" : "    " + step.prefix + "\n");
    if (origins != std::exchange(last_origins, origins)) print(origins);
  }
  for (const Report::Binary& binary : plan.binaries) {
    print(label_of({binary.kernel, binary.soc, "publish"}) + "\n  " + shell_line(binary.files) + "\n");
  }
}

struct PlanOptions : RequestOptions {
  bool json = false;
  std::string compile_commands;
  std::string ninja;
  std::string makefile;

  bool exports() const { return !compile_commands.empty() || !ninja.empty() || !makefile.empty(); }
};

/// The arguments that make the same request from any folder.
std::vector<std::string> repeat(const PlanOptions& options, const Project& project,
                                const Selection& selection) {
  const BuildRequest& request = options.request;
  std::vector<std::string> words = {project.file(), "--output=" + selection.output_dir};
  for (const std::string& soc : request.socs) words.push_back("--soc=" + soc);
  for (const std::string& kernel : request.kernels) words.push_back("--kernel=" + kernel);
  for (const std::string& macro : options.macros) words.push_back("--define=" + macro);
  if (!request.toolchain.empty()) words.push_back("--toolchain=" + request.toolchain);
  if (!request.layout.empty()) words.push_back("--layout=" + request.layout);
  if (!options.cache_mode.empty()) words.push_back("--cache=" + options.cache_mode);
  return words;
}

void export_build(const PlanOptions& options) {
  Console console(Environment::current(), options.verbosity());
  const Session session = options.open_session(console);
  const Project project = options.project();
  Engine& engine = *Engine::of(session);
  const EventSink sink = engine.sink_for({});
  Selection selection = engine.select(project, options.request, sink);
  RunContext context(engine.services(), options.request.cancellation);
  context.screen = &console.screen();
  ExportedBuild exported = export_jobs(selection, context, sink);
  console.end_status();
  exported.inputs.files.insert(project.file());

  Report::Inputs read = exported.inputs;
  for (const auto* commands : {&exported.commands, &exported.kept_compiles}) {
    for (const ExportedBuild::Command& command : *commands)
      read.files.insert(command.inputs.begin(), command.inputs.end());
  }
  for (const std::string* file : {&options.compile_commands, &options.ninja, &options.makefile})
    check_is_no_input(*file, read);
  check_is_no_source(options.compile_commands);
  for (const std::string* file : {&options.ninja, &options.makefile}) check_is_no_other_build_file(*file);

  if (!options.compile_commands.empty()) save(options.compile_commands, to_compile_commands(exported));
  const auto write_graph = [&](const std::string& option, const std::string& name, auto to_text) {
    if (name.empty()) return;
    const std::string file = absolute_path(name);
    save(file, to_text(graph_of(exported, selection.output_dir, repeat(options, project, selection), option,
                                file)));
    if (exported.inputs.complete) return;
    console.warning("kiln: warning: discovery was not cached, so " + name +
                    " cannot tell when to update itself");
  };
  write_graph("--ninja", options.ninja, to_ninja);
  write_graph("--makefile", options.makefile, to_makefile);
}

void print_plan(const PlanOptions& options) {
  const Plan plan = [&] {
    Console console(Environment::current(), options.verbosity());
    return options.open_session(console).plan(options.project(), options.request);
  }();
  options.json ? print(to_json(plan)) : show(plan);
}

}  // namespace

Command plan_command() {
  const auto options = std::make_shared<PlanOptions>();
  Command command{"plan", "Show a build's jobs and where each flag came from, or export them",
                  "kiln plan --soc host\nkiln plan --compile-commands compile_commands.json",
                  options->declare()};
  command.options.insert(
      command.options.end(),
      {{"--json", "", "Print the plan as JSON", &options->json},
       {"--compile-commands", "FILE", "Write a compilation database", &options->compile_commands},
       {"--ninja", "FILE", "Write a Ninja file", &options->ninja},
       {"--makefile", "FILE", "Write a Makefile", &options->makefile}});
  command.run = [options](const Cancellation& cancellation) {
    options->request.cancellation = cancellation;
    if (options->exports()) export_build(*options);
    if (!options->exports() || options->json) print_plan(*options);
    return kDone;
  };
  return command;
}

}  // namespace kiln::cli
