#pragma once

#include "exec/run_context.h"
#include "kiln/session.h"
#include "pipeline/selection.h"

namespace kiln {

/// Makes and publishes every binary of `selection`.
Report build(Selection& selection, RunContext& context, const BuildRequest& request, const EventSink& sink);

/// Lists the steps that `build` would take. It leaves the output folder alone. Throws Error if discovery
/// fails.
Plan plan(Selection& selection, RunContext& context, const EventSink& sink);

}  // namespace kiln
