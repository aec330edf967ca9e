#pragma once

#include <string>

#include "exec/step.h"
#include "kiln/environment.h"
#include "launcher/compile_line.h"
#include "launcher/dialect.h"
#include "launcher/verbatim_line.h"

namespace kiln {

/// Works out the roots of a foreign build from one of its calls, binds them in `scope`, and gives the call
/// as a Job whose words spell what the build's did. `compiler` is absolute.
/// Throws NotUnderstood if a file on the line is not one that the cache may read or replace.
Job place(const std::string& compiler, const CompileLine& line, const Dialect& dialect,
          const Environment& environment, Scope& scope);

/// The same for a call that runs as `words` stand. Its result is used only in the same working folder.
Job place_verbatim(const std::string& compiler, const Args& words, const VerbatimLine& line,
                   const Dialect& dialect, const Environment& environment, Scope& scope);

}  // namespace kiln
