#include "doctor/trial.h"

#include <algorithm>
#include <future>

#include "engine/engine.h"
#include "exec/failure_advice.h"
#include "support/file.h"
#include "support/install.h"
#include "support/text.h"
#include "support/waiting.h"

namespace kiln {
namespace {

using Level = Finding::Level;

class TrialRun {
 public:
  TrialRun(Trial trial, const std::string& scratch) : trial_(std::move(trial)), scratch_(scratch) {}

  bool is_over() const { return is_over_; }
  const std::vector<Check>& checks() const { return checks_; }

  /// Builds once. It is not over if that found a flag to drop.
  void attempt(const Session& session, const Environment& environment, const Cancellation& cancellation) {
    is_over_ = true;
    const std::string project = find_project(environment);
    if (project.empty()) {
      return add({Level::warning, "the toolchain " + trial_.toolchain + " has no trial kernel",
                  "put a small project at " + project_name() + " in a folder on KILN_PROFILE_PATH"});
    }
    BuildRequest request;
    request.socs = {trial_.soc};
    request.toolchain = trial_.toolchain;
    request.output_dir = join_path(scratch_, "out");
    request.list_inputs = true;
    request.cancellation = cancellation;
    try {
      const BuildResult built = Engine::of(session)->build(Project::load(project), request);
      built.failures.empty() ? conclude(built)
                             : diagnose(built.report.failures.front(), built.failures.front());
    } catch (const Error& error) {
      add(finding_of(Failure::of(error), trial_.required ? Level::error : Level::warning));
    }
  }

  /// Puts the overrides found so far where the next attempt's session reads them.
  void write_overrides(const std::string& folder) const {
    for (std::size_t i = 0; i < checks_.size(); ++i) {
      if (checks_[i].profile_override.empty()) continue;
      write_file(join_path(folder, trial_.soc + "." + std::to_string(i) + ".yaml"),
                 checks_[i].profile_override);
    }
  }

 private:
  std::string project_name() const { return "trials/" + trial_.toolchain + "/kiln.yaml"; }

  std::string find_project(const Environment& environment) const {
    for (const std::string& folder : search_path(environment, "KILN_PROFILE_PATH", "share/kiln")) {
      std::string file = join_path(folder, project_name());
      if (exists(file)) return file;
    }
    return {};
  }

  void add(Finding finding) { checks_.push_back({"trial", std::move(finding), {trial_.soc}}); }

  void conclude(const BuildResult& built) {
    const Report& report = built.report;
    for (const std::string& gap : built.unwatched) {
      checks_.push_back({"watch",
                         {Level::warning, gap,
                          "hits are slower and see less; docs/cache.md says which tools can be watched"},
                         {trial_.soc}});
    }
    const bool has_rejected_flags =
        std::any_of(checks_.begin(), checks_.end(), [](const Check& check) { return check.topic == "flag"; });
    if (built.unwatched.empty())
      checks_.push_back({"watch",
                         {Level::ok, "every tool is watched, so a hit is checked against all that it read"},
                         {trial_.soc}});
    add({Level::ok, !has_rejected_flags ? "the trial kernels build"
                                        : "the trial kernels build without the rejected flags"});
    for (const std::string& notice : report.notices)
      add({Level::warning, notice, "if every kernel needs this, put it in the SoC's profile"});
    if (!report.inputs.complete && built.unwatched.empty()) {
      add({Level::warning, "some of the trial's jobs cannot be cached",
           "build a project twice, and ask 'kiln explain' for the reason"});
    }
  }

  void diagnose(const Report::Failure& failure, const Failure& in_parts) {
    for (const Report::Flag& flag : failure.rejected_flags) {
      if (trial_.is_yaml) break;
      const std::string cure =
          profile_that_drops(flag.text, trial_.soc, trial_.toolchain, failure.step.stage);
      const auto was_tried = [&](const Check& check) { return check.profile_override == cure; };
      if (std::any_of(checks_.begin(), checks_.end(), was_tried)) continue;
      const std::string tool(name_of(failure.error.command().at(0)));
      checks_.push_back(
          {"flag",
           {Level::error, tool + " rejects '" + flag.text + "', which comes from " + flag.origin.str(),
            "if kernels can do without it, save this as a .yaml file in a folder on KILN_PROFILE_PATH"},
           {trial_.soc},
           cure,
           failure.reproduce,
           failure.error.output()});
      is_over_ = false;
    }
    if (!is_over_) return;
    checks_.push_back({"trial",
                       finding_of(in_parts, Level::error),
                       {trial_.soc},
                       "",
                       failure.reproduce,
                       failure.error.output()});
  }

  Trial trial_;
  const std::string& scratch_;
  bool is_over_ = false;
  std::vector<Check> checks_;
};

}  // namespace

Finding finding_of(const Failure& failure, Level level) {
  if (!failure.advice().empty()) return {level, failure.summary(), join(failure.advice(), "\nnote: ")};
  const bool from_a_tool = !failure.command().empty();
  return {level, failure.summary(),
          from_a_tool ? "if the toolkit is whole, report a bug with the output of 'kiln doctor --json'"
                      : "use another toolkit or toolchain for this SoC, or check only others with --soc"};
}

std::vector<Check> run_trials(const std::vector<Trial>& trials, const Environment& environment,
                              const Cancellation& cancellation) {
  const TemporaryFolder scratch(temporary_root(environment));
  const std::string overrides = join_path(scratch.path(), "overrides");
  Options options{environment};
  options.cache_dir = join_path(scratch.path(), "cache");
  options.cache_mode = CacheMode::enable;
  for (const char* variable : {"KILN_REMOTE_CACHE", "KILN_RUNNER"})
    options.environment.variables.erase(variable);
  options.environment.variables["KILN_PROFILE_PATH"] = overrides + ":" + environment["KILN_PROFILE_PATH"];

  std::vector<TrialRun> runs;
  runs.reserve(trials.size());
  for (const Trial& trial : trials) runs.emplace_back(trial, scratch.path());
  while (!std::all_of(runs.begin(), runs.end(), std::mem_fn(&TrialRun::is_over))) {
    for (const TrialRun& run : runs) run.write_overrides(overrides);
    const Session session(options);
    std::vector<std::future<void>> attempts;
    for (TrialRun& run : runs) {
      if (run.is_over()) continue;
      attempts.push_back(
          std::async(std::launch::async, [&] { run.attempt(session, environment, cancellation); }));
    }
    for (std::future<void>& attempt : attempts) attempt.get();
    throw_if_cancelled(cancellation);
  }
  std::vector<Check> checks;
  for (const TrialRun& run : runs) checks.insert(checks.end(), run.checks().begin(), run.checks().end());
  return checks;
}

}  // namespace kiln
