#pragma once

#include <memory>

#include "cache/remote/server.h"
#include "cache/store.h"
#include "kiln/session.h"
#include "plugin/plugins.h"
#include "run/runner.h"

// What the KILN_ variables mean. Options that are set beat them.

namespace kiln {

CacheMode cache_mode_of(const Options& options);
unsigned jobs_of(const Options& options);
std::uint64_t memory_budget_of(const Options& options);

/// Null if no variable says where the cache should be.
std::unique_ptr<Store> open_store(const Options& options, std::function<void(const std::string&)> warn);

/// Moves the shared cache's URL, which may hold a password, out of the environment that tools are given.
Options with_private_remote_cache(Options options);
/// Null if there is no shared cache. It loads no plugin yet. `options` went through the function above.
std::unique_ptr<RemoteServer> open_remote_cache(const Options& options, Plugins& plugins,
                                                std::function<void(const std::string&)> warn);

/// Null if jobs run directly on this machine. `options` outlives it.
std::unique_ptr<Runner> open_runner(const Options& options, const EventSink& sink);

/// A job count from a variable; 0 if it is unset. Throws a configuration Error for anything else.
unsigned job_count_from(const Environment& environment, std::string_view variable);

}  // namespace kiln
