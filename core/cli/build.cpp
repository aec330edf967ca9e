#include <algorithm>
#include <filesystem>

#include "cli/request_options.h"
#include "support/text.h"

namespace kiln::cli {
namespace {

/// Ends with the first failure in full, so that it is what stays on the screen.
void show_failures(const std::vector<Report::Failure>& failures, Console& console) {
  constexpr std::size_t kMostListed = 8;
  for (std::size_t i = 1; i < std::min(failures.size(), kMostListed); ++i) {
    const std::string_view message = failures[i].error.what();
    console.error("kiln: also failed: " + label_of(failures[i].step) + ": " +
                  std::string(message.substr(0, message.find('\n'))));
  }
  if (failures.size() > kMostListed)
    console.error("kiln: and " + std::to_string(failures.size() - kMostListed) + " more failed");
  const Report::Failure& first = failures.front();
  const std::string label = label_of(first.step);
  console.error("kiln: error: " + (label.empty() ? "the build" : label) + " failed\n" + first.error.what());
  if (!first.reproduce.empty()) console.error("to reproduce:\n  " + first.reproduce);
}

void show_summary(const Report& report, std::chrono::duration<double> time, Console& console) {
  std::vector<const Report::Job*> ran;
  std::size_t retried = 0;
  for (const Report::Job& job : report.jobs) {
    if (!job.cached) ran.push_back(&job);
    if (!job.retry.empty()) ++retried;
  }
  const auto seconds = [](std::chrono::duration<double> duration) {
    const std::string text = std::to_string(duration.count());
    return text.substr(0, text.find('.') + 3) + " s";
  };
  std::string line = "kiln: " + count_of(ran.size(), "job") + " ran, " +
                     std::to_string(report.jobs.size() - ran.size()) + " cached";
  if (retried != 0) line += ", " + std::to_string(retried) + " retried";
  console.info(line + " in " + seconds(time));

  constexpr std::size_t kSlowestShown = 3;
  if (ran.size() <= kSlowestShown) return;
  std::partial_sort(ran.begin(), ran.begin() + kSlowestShown, ran.end(),
                    [](const auto* a, const auto* b) { return a->time > b->time; });
  std::vector<std::string> slowest;
  for (std::size_t i = 0; i < kSlowestShown; ++i)
    slowest.push_back(label_of(ran[i]->step) + " " + seconds(ran[i]->time));
  console.info("kiln: slowest: " + join(slowest, "; "));
}

void list_files(const Report& report) {
  const std::string here = std::filesystem::current_path().string() + "/";
  for (const Report::Binary& binary : report.binaries) {
    for (const std::string& file : binary.files)
      print(file.substr(starts_with(file, here) ? here.size() : 0) + "\n");
  }
}

int build(const RequestOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  Console console(Environment::current(), options.verbose);
  const Report report = options.open_session(console).build(Project::load(options.file), options.request);
  for (const std::string& notice : report.notices) console.warning("kiln: warning: " + notice);
  if (report.cancelled) {
    console.error("kiln: interrupted");
  } else if (!report.failures.empty()) {
    show_failures(report.failures, console);
  } else {
    show_summary(report, std::chrono::steady_clock::now() - start, console);
  }
  if (report.succeeded()) list_files(report);
  const auto is_usage = [](const Report::Failure& failure) {
    return failure.error.kind() == ErrorKind::configuration;
  };
  if (std::any_of(report.failures.begin(), report.failures.end(), is_usage)) return kBadUsage;
  return report.succeeded() ? kDone : kBuildFailed;
}

}  // namespace

Command build_command() {
  const auto options = std::make_shared<RequestOptions>();
  Command command{"build", "Build a project's kernels", options->declare()};
  command.options.push_back(
      {"-k,--keep-going", "", "Build what can be built after a failure", &options->request.keep_going});
  command.options.push_back({"--verify", "",
                             "Compile everything with and without the shared prefix, and compare",
                             &options->request.verify});
  command.run = [options](const Cancellation& cancellation) {
    options->request.cancellation = cancellation;
    return build(*options);
  };
  return command;
}

}  // namespace kiln::cli
