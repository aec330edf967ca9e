#pragma once

#include "run/runner.h"

namespace kiln {

/// Runs each job as a step in one Slurm allocation, whose nodes see the same files as this machine.
std::unique_ptr<Runner> make_slurm_runner(Runner::Settings settings);

}  // namespace kiln
