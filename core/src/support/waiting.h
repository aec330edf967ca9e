#pragma once

#include <chrono>

#include "kiln/cancellation.h"
#include "kiln/error.h"

namespace kiln {

/// No wait goes on for longer than this without a look at its Cancellation.
inline constexpr std::chrono::milliseconds kPollInterval{20};

inline void throw_if_cancelled(const Cancellation& cancellation) {
  if (cancellation.requested()) throw Error(ErrorKind::cancelled, "cancelled");
}

}  // namespace kiln
