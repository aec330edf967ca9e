#pragma once

#include <vector>

#include "cli/console.h"

namespace kiln::cli {

/// Gives each error once, with the steps that share it. The first comes last and in full, so that it is what
/// stays on the screen.
void show_failures(const std::vector<Report::Failure>& failures, Console& console);

}  // namespace kiln::cli
