#include <unistd.h>

#include <algorithm>

#include "cli/command.h"
#include "cli/console.h"
#include "doctor/checkup.h"
#include "support/text.h"

namespace kiln::cli {
namespace {

struct DoctorOptions {
  CheckupRequest request;
  bool json = false;
};

std::size_t count(const std::vector<Check>& checks, Finding::Level level) {
  return static_cast<std::size_t>(std::count_if(
      checks.begin(), checks.end(), [&](const Check& check) { return check.finding.level == level; }));
}

void show(const std::vector<Check>& checks) {
  constexpr std::size_t kMargin = 9;
  const auto show_lines = [](const std::string& text) {
    for (const std::string_view line : split(text, "\n")) print(column("", kMargin).append(line) + "\n");
  };
  const bool has_colours = shows_colours(STDOUT_FILENO, Environment::current());
  for (const Check& check : checks) {
    const Finding::Level level = check.finding.level;
    const Colour colour = level == Finding::Level::ok      ? Colour::green
                          : level == Finding::Level::error ? Colour::red
                                                           : Colour::magenta;
    const std::string label = column(to_string(level), kMargin);
    print((has_colours ? painted(label, colour) : label) + check.topic + ": " + check.finding.text + "\n");
    if (!check.socs.empty()) show_lines("for: " + join(check.socs, ", "));
    if (check.topic == "trial") show_lines(check.output);
    if (!check.finding.cure.empty()) show_lines("cure: " + check.finding.cure);
    show_lines(check.profile_override);
  }
  print(count_of(count(checks, Finding::Level::error), "error") + ", " +
        count_of(count(checks, Finding::Level::warning), "warning") + "\n");
}

}  // namespace

Command doctor_command() {
  const auto options = std::make_shared<DoctorOptions>();
  return {"doctor",
          "Check the set-up, and make a trial build for each SoC",
          "kiln doctor --soc host\nkiln doctor --json > report.json",
          {{"--soc",
            "SOC",
            "Check only this SoC; 'auto' asks the device",
            &options->request.socs,
            {},
            Option::Names::socs},
           {"--toolchain",
            "NAME",
            "Check this toolchain in place of each SoC's own",
            &options->request.toolchain,
            {},
            Option::Names::toolchains},
           {"--json", "", "Print a report to attach to a bug", &options->json}},
          [options](const Cancellation& cancellation) {
            options->request.cancellation = cancellation;
            const std::vector<Check> checks = check_up(options->request, Environment::current());
            options->json ? print(to_json(checks)) : show(checks);
            return count(checks, Finding::Level::error) == 0 ? kDone : kBuildFailed;
          }};
}

}  // namespace kiln::cli
