#pragma once

#include <string>

#include "exec/step.h"
#include "kiln/environment.h"
#include "launcher/compile_line.h"
#include "launcher/dialect.h"

namespace kiln {

/// Works out the roots of a foreign build from one of its calls, binds them in `scope`, and gives the call
/// as a Job whose words spell what the build's did. `compiler` is absolute.
/// Throws NotUnderstood if a file on the line is not one that the cache may read or replace.
Job place(const std::string& compiler, const CompileLine& line, const Dialect& dialect,
          const Environment& environment, Scope& scope);

}  // namespace kiln
