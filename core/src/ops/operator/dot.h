#pragma once

#include <string>

#include "kiln/session.h"

namespace kiln {

/// A Graphviz graph with a box for each step, joined by the files that they make and read.
std::string to_dot(const Plan& plan);

}  // namespace kiln
