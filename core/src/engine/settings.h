#pragma once

#include <memory>

#include "cache/remote/server.h"
#include "cache/store.h"
#include "kiln/session.h"
#include "plugin/plugins.h"
#include "run/runner.h"

// What the KILN_ variables mean. Options that are set beat them.

namespace kiln {

bool watches_tools(const Environment& environment);
bool reuses_by_tokens(const Environment& environment);
unsigned jobs_of(const Options& options);
std::uint64_t memory_budget_of(const Options& options);

/// Null if no variable says where the cache should be.
std::unique_ptr<Store> open_store(const Options& options, std::function<void(const std::string&)> warn);

/// Moves the shared cache's URL, which may hold a password, out of the environment that tools are given.
Options with_private_remote_cache(Options options);

/// Makes them mean the same after a change of the working folder.
Options with_absolute_folders(Options options);

struct Caches {
  CacheMode mode;
  std::unique_ptr<Store> store;          ///< Null if there is no cache.
  std::unique_ptr<RemoteServer> remote;  ///< Null if there is no shared one.
};

/// `options` went through the function above. It loads no plugin yet, and asks for `plugins` only if there
/// is a shared cache.
Caches open_caches(const Options& options, const std::function<Plugins&()>& plugins,
                   const std::function<void(const std::string&)>& warn);

/// `options` outlives it.
std::unique_ptr<Runner> open_runner(const Options& options, const EventSink& sink);

/// A job count from a variable; 0 if it is unset. Throws a configuration Error for anything else.
unsigned job_count_from(const Environment& environment, std::string_view variable);

}  // namespace kiln
