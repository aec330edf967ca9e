#pragma once

#include <string>

#include "kiln/jit.h"
#include "support/digest.h"

namespace kiln {

/// A hash of every field, in which no two requests run together. It allocates nothing.
Digest key_of(const JitRequest& request);
/// The same as the above for an empty `linkage`.
Digest key_of(const JitRequest& request, const Linkage& linkage);

inline constexpr std::string_view kEverySymbol = "*";
std::vector<std::string> exports_of(const JitRequest& request, const Linkage& linkage);

/// Names a request in messages, as "scale.cpp [FACTOR=3]".
std::string label_of(const JitRequest& request);

/// The request as the keys of a kernel in kiln.yaml, less its source. Throws a configuration Error for a
/// mistake that shows without a look at the disk.
Value checked_keys(const JitRequest& request, const Linkage& linkage);

}  // namespace kiln
