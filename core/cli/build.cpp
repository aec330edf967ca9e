#include <algorithm>

#include "cli/failures.h"
#include "cli/request_options.h"
#include "cli/result_files.h"
#include "cli/watch_list.h"
#include "engine/engine.h"
#include "engine/json.h"
#include "pipeline/export/export.h"
#include "pipeline/pipeline.h"
#include "support/text.h"

namespace kiln::cli {
namespace {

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
  const std::string here = working_folder() + "/";
  for (const Report::Binary& binary : report.binaries) {
    for (const std::string& file : binary.files)
      print(file.substr(starts_with(file, here) ? here.size() : 0) + "\n");
  }
}

int conclude(const Report& report, std::chrono::duration<double> time, Console& console) {
  for (const std::string& notice : report.notices) console.warning("kiln: warning: " + notice);
  if (report.cancelled) {
    console.error("kiln: interrupted");
  } else if (!report.failures.empty()) {
    show_failures(report.failures, console);
  } else {
    show_summary(report, time, console);
  }
  const auto is_usage = [](const Report::Failure& failure) {
    return failure.error.kind() == ErrorKind::configuration;
  };
  if (std::any_of(report.failures.begin(), report.failures.end(), is_usage)) return kBadUsage;
  return report.succeeded() ? kDone : kBuildFailed;
}

struct BuildOptions : RequestOptions {
  std::string report;
  std::string trace;
  std::string depfile;
  std::string stamp;
  std::string retry;

  std::vector<Option> declare_all() {
    std::vector<Option> options = declare();
    options.insert(
        options.end(),
        {{"-k,--keep-going", "", "Build what can be built after a failure", &request.keep_going},
         {"--report", "FILE", "Write the jobs, failures and outputs as JSON", &report},
         {"--trace", "FILE", "Write a timeline for Perfetto", &trace},
         {"--depfile", "FILE", "Write the files that the build read, for Make or Ninja", &depfile},
         {"--stamp", "FILE", "Write this file after a build, and make it the depfile's target", &stamp}});
    return options;
  }
};

BuildResult build_all(const Session& session, const Project& project, const BuildRequest& request,
                      Screen& screen) {
  return Engine::of(session)->build(project, request, &screen);
}

/// A build whose jobs another build system has run.
BuildResult finish_exported(const Session& session, const Project& project, const BuildRequest& request,
                            Screen& screen) {
  Engine& engine = *Engine::of(session);
  Selection selection = engine.select(project, request, {});
  use_exported_outputs(selection);
  RunContext context(engine.services(), request.cancellation);
  context.screen = &screen;
  return kiln::build(selection, context, request, engine.sink_for({}));
}

int retry_exported(const BuildOptions& options) {
  Console console(Environment::current(), options.verbosity());
  const Session session = options.open_session(console);
  Engine& engine = *Engine::of(session);
  const Project project = options.project();
  Selection selection = engine.select(project, options.request, {});
  RunContext context(engine.services(), options.request.cancellation);
  const std::string notice = retry_exported_job(selection, context, options.retry);
  if (!notice.empty()) console.warning("kiln: warning: " + notice);
  return kDone;
}

void save_reports(const Report& report, const BuildOptions& options) {
  for (const std::string* file : {&options.report, &options.trace, &options.depfile, &options.stamp})
    check_is_no_input(*file, report.inputs);
  for (const std::string* file : {&options.report, &options.trace, &options.depfile})
    check_is_no_source(*file);
  if (!options.report.empty()) save(options.report, to_json(report));
  if (!options.trace.empty()) save(options.trace, to_trace(report));
}

using Builder = std::function<BuildResult(const Session&, const Project&, const BuildRequest&, Screen&)>;

int build(BuildOptions& options, const Builder& builder) {
  const auto start = std::chrono::steady_clock::now();
  const RerunSignal rerun(options.depfile, options.stamp, Environment::current());
  const bool is_watched = !options.depfile.empty() || !options.stamp.empty();
  options.request.list_inputs = is_watched || is_file(options.report) || is_file(options.trace);
  Console console(Environment::current(), options.verbosity());
  BuildResult result;
  Report& report = result.report;
  try {
    result = builder(options.open_session(console), options.project(), options.request, console.screen());
  } catch (const Error& error) {
    // Or the last build's report would pass for this one's.
    report.cancelled = error.kind() == ErrorKind::cancelled;
    report.inputs.files = {options.file, join_path(options.file, "kiln.yaml")};
    if (!report.cancelled) report.failures.push_back({{}, error});
    save_reports(report, options);
    throw;
  }
  const int status = conclude(report, std::chrono::steady_clock::now() - start, console);
  if (report.succeeded() && !options.quiet) list_files(report);
  save_reports(report, options);
  if (report.succeeded() && is_watched) rerun.write(result, options.request.output_dir);
  return status;
}

}  // namespace

Command build_command() {
  const auto options = std::make_shared<BuildOptions>();
  Command command{"build", "Build a project's kernels",
                  "kiln build\nkiln build --soc Ascend910B,Ascend310P --kernel Scale -D FACTOR=3",
                  options->declare_all()};
  command.options.push_back({"--verify", "",
                             "Compile everything with and without the shared prefix, and compare",
                             &options->request.verify});
  command.run = [options](const Cancellation& cancellation) {
    options->request.cancellation = cancellation;
    return build(*options, build_all);
  };
  return command;
}

Command resume_command() {
  const auto options = std::make_shared<BuildOptions>();
  Command command{"resume", "Do kiln's part of a Ninja file or Makefile that 'plan' wrote",
                  "kiln plan --ninja out/build.ninja && ninja -C out    # which calls 'kiln resume'",
                  options->declare_all()};
  command.options.push_back({"--retry", "FILE",
                             "Only run the job that failed to make this file, with its retries",
                             &options->retry});
  command.run = [options](const Cancellation& cancellation) {
    options->request.cancellation = cancellation;
    return options->retry.empty() ? build(*options, finish_exported) : retry_exported(*options);
  };
  return command;
}

}  // namespace kiln::cli
