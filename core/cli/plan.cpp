#include <algorithm>
#include <utility>

#include "cli/json_output.h"
#include "cli/request_options.h"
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
};

}  // namespace

Command plan_command() {
  const auto options = std::make_shared<PlanOptions>();
  Command command{"plan", "Show a build's jobs and where each flag came from", options->declare()};
  command.options.push_back({"--json", "", "Print the plan as JSON", &options->json});
  command.run = [options](const Cancellation& cancellation) {
    options->request.cancellation = cancellation;
    const Plan plan = [&] {
      Console console(Environment::current(), options->verbose);
      return options->open_session(console).plan(Project::load(options->file), options->request);
    }();
    options->json ? print(to_json(plan)) : show(plan);
    return kDone;
  };
  return command;
}

}  // namespace kiln::cli
