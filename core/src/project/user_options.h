#pragma once

#include "kiln/toolchain.h"
#include "support/roots.h"
#include "support/variables.h"

// The keys `include_dirs`, `defines` and `options`, which become the compiler's arguments.

namespace kiln {

/// `defines` as a map. It may be written as a list of NAME=VALUE too.
Value define_map(const Value& defines);
void check_defines(const Value& defines);

/// The three keys of a kernel as arguments, which `unit.locate` helps to make. Throws a configuration Error
/// for an option that no step can be given.
Args user_options(const Value& kernel, const Unit& unit, const Variables& variables, const Roots& roots);

struct UserOptions {
  Args include_dirs;
  Args defines;
  Args options;
};

/// Takes apart what `user_options` gave for `kernel`.
UserOptions divide_user_options(const Args& all, const Value& kernel, const Roots& roots);

}  // namespace kiln
