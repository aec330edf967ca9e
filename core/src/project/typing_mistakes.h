#pragma once

#include <set>
#include <string>

#include "kiln/job.h"
#include "kiln/value.h"
#include "support/roots.h"

// These find what YAML read otherwise than its writer meant: several items typed as one, or one cut at a
// comma. They throw a configuration Error that says what to write. Text that could be meant as it stands
// keeps that meaning, and gets a warning.

namespace kiln {

/// `options` are the arguments that the kernel's keys gave.
void check_for_typing_mistakes(const Value& kernel, const Args& options, const Roots& roots,
                               std::set<std::string>& warnings);

/// `defines` is as it was written, before it is merged with others.
void check_for_joined_defines(const Value& defines, std::set<std::string>& warnings);

}  // namespace kiln
