#pragma once

#include <string>

#include "kiln/session.h"

namespace kiln {

std::string to_json(const Plan& plan);

}  // namespace kiln
