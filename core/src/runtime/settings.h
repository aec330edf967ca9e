#pragma once

#include <memory>

#include "cache/store.h"
#include "kiln/session.h"

// What the KILN_ variables mean. Options that are set beat them.

namespace kiln {

CacheMode cache_mode_of(const Options& options);
unsigned jobs_of(const Options& options);
std::uint64_t memory_budget_of(const Options& options);

/// Null if no variable says where the cache should be.
std::unique_ptr<Store> open_store(const Options& options, std::function<void(const std::string&)> warn);

/// A job count from a variable; 0 if it is unset. Throws a configuration Error for anything else.
unsigned job_count_from(const Environment& environment, std::string_view variable);

}  // namespace kiln
