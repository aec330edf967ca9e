#pragma once

#include <string>

#include "kiln/project_importer.h"

namespace kiln::cann {

/// What kiln knows of the chips that an operator's files name.
struct Chips {
  const ProjectDrafter::FindProfile& profile;

  /// Whether two spellings, such as ascend910b and Ascend910B1, mean one SoC.
  bool same(const std::string& a, const std::string& b) const {
    if (a.empty() || b.empty()) return false;
    const Profile* first = profile(a);
    const Profile* second = profile(b);
    return first != nullptr && second != nullptr ? first->soc() == second->soc() : same_key(a, b);
  }
};

}  // namespace kiln::cann
