#pragma once

#include "exec/run_context.h"
#include "kiln/session.h"
#include "pipeline/input_list.h"
#include "pipeline/recipe_run.h"

namespace kiln {

struct BuildResult {
  Report report;
  std::vector<Failure> failures;    ///< Those of the report, in parts.
  AbsentPaths absent;               ///< As in InputList, if the inputs were asked for.
  std::set<std::string> unwatched;  ///< Which steps could not be watched and why, in words.
};

/// Makes and publishes every binary of `selection`.
BuildResult build(Selection& selection, RunContext& context, const BuildRequest& request,
                  const EventSink& sink);

struct BuiltBinary {
  std::string bytes;
  std::string file;  ///< Where it is published; empty if it has no output folder.
  std::unique_ptr<RecipeRun> run;
};

/// The failure of `build_one`.
class BuildError : public Failure {
 public:
  explicit BuildError(const StepFailure& failure)
      : Failure(failure.error), stage(failure.reported.step.stage) {}

  std::string stage;
};

/// Makes the first binary of `selection`, for a caller that wants it or an error. Notices go to `sink` as
/// warnings. Throws BuildError, or Error if it is cancelled.
BuiltBinary build_one(Selection& selection, RunContext& context, const EventSink& sink);

/// Lists the steps that `build` would take. It leaves the output folder alone. Throws Error if discovery
/// fails.
Plan plan(Selection& selection, RunContext& context, const EventSink& sink);

}  // namespace kiln
