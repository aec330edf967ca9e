#pragma once

#include <string>
#include <vector>

#include "doctor/checkup.h"
#include "support/failure.h"

namespace kiln {

/// A build of the project trials/TOOLCHAIN/kiln.yaml, which lies among the profiles.
struct Trial {
  std::string soc;
  std::string toolchain;
  bool required;         ///< The user named the SoC, so it is an error if the toolchain refuses it.
  bool is_yaml = false;  ///< Its flags may stand in its steps, out of reach of a profile.
};

/// Runs them side by side, with a scratch cache. A flag that a tool rejects is reported and dropped,
/// and the trial goes on, so that one run finds them all.
std::vector<Check> run_trials(const std::vector<Trial>& trials, const Environment& environment,
                              const Cancellation& cancellation);

/// Divides an error's message into what is wrong and what to do.
Finding finding_of(const Failure& failure, Finding::Level level);

}  // namespace kiln
