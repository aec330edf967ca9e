#pragma once

#include <string>

#include "kiln/session.h"

namespace kiln::cli {

std::string to_json(const Plan& plan);

}  // namespace kiln::cli
