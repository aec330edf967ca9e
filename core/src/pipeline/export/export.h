#pragma once

#include <string>
#include <vector>

#include "exec/run_context.h"
#include "kiln/session.h"
#include "pipeline/selection.h"

// Lets another build system run a build's jobs. Each function takes over the recipes of `selection`.

namespace kiln {

/// Paths are absolute.
struct ExportedBuild {
  struct Command {
    std::string label;
    std::vector<std::string> argv;
    std::string source;  ///< Empty unless it compiles.
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    std::string depfile;     ///< Empty if `inputs` are all that it reads.
    bool may_retry = false;  ///< If it fails, `retry_exported_job` may still make it.
  };

  std::string folder;  ///< Where the commands run.
  std::vector<Command> commands;
  std::vector<Command> kept_compiles;  ///< kiln runs these itself, when it finishes the build.
  std::vector<Command> for_editors;    ///< Every compile, as a compilation database gives it.
  std::vector<std::string> published;  ///< What finishing the build writes, as far as that is known.
  Report::Inputs inputs;               ///< What the export itself depends on.
};

/// Runs discovery, writes the generated sources and lists the jobs. Throws Error.
ExportedBuild export_jobs(Selection& selection, RunContext& context, const EventSink& sink);

/// Runs the exported job that makes `output`, with its retries. Returns what a retry changed, or throws
/// Error.
std::string retry_exported_job(Selection& selection, RunContext& context, const std::string& output);

/// Makes `build` use the outputs of the exported jobs in place of running them.
void use_exported_outputs(Selection& selection);

}  // namespace kiln
