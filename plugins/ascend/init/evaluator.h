#pragma once

#include <functional>
#include <memory>

#include "ascend/init/datum.h"

namespace kiln::cann {

struct Program {
  Declarations members;
  const Declarations& globals;
  std::shared_ptr<Builder> self;
  /// A new object if `type` names a class of the library, else null.
  std::function<std::shared_ptr<Builder>(TokenRange type)> construct;
  /// Is told of each statement that could not be followed.
  std::function<void(TokenRange statement)> skipped;
};

/// Follows a member function that only makes lists and passes them to builders. It knows variables,
/// functions, lambdas, loops over a list, `if` and `switch`. Whatever a skipped statement may have changed
/// becomes unknown.
void run_member_function(const Program& program, TokenRange body);

}  // namespace kiln::cann
