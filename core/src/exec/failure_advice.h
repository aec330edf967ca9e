#pragma once

#include <string>
#include <vector>

#include "exec/job_run.h"

namespace kiln {

/// What to tell the user beyond the tool's own error. `tried` is what the retries changed, if any ran.
/// After a crash it also saves a reproducer in the work folder.
std::vector<std::string> advise(const Step& step, const Diagnosis& diagnosis, const std::string& tried,
                                const JobRunner& runner, const RunContext& context);

}  // namespace kiln
