#pragma once

#include <string>
#include <vector>

#include "exec/job_run.h"

namespace kiln {

/// What to tell the user beyond the tool's own error. `tried` is what the retries changed, if any ran.
/// After a crash it also saves a reproducer in the work folder.
std::vector<std::string> advise(const Step& step, const Diagnosis& diagnosis, const std::string& tried,
                                const JobRunner& runner, const RunContext& context);

/// The YAML of a profile that takes `flag` out of the commands of a stage.
std::string profile_that_drops(std::string_view flag, const std::string& soc, const std::string& toolchain,
                               std::string_view stage);

/// The flags of a job, each as one literal, that a person wrote and that `complaint` names.
Args flags_named_in(std::string_view complaint, const Step& step);

}  // namespace kiln
