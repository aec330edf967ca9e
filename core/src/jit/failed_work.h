#pragma once

#include "cache/store.h"
#include "kiln/error.h"

namespace kiln {

/// Saves the files that a failed command needs, so that it can be run again, and returns `error` with their
/// new paths. The cache keeps those of the latest failures. Where it cannot, `work` itself stays.
Error keep_failed_work(const Error& error, TemporaryFolder& work, const Store* store, const Digest& request);

}  // namespace kiln
