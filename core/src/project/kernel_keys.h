#pragma once

#include <chrono>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/environment.h"
#include "kiln/toolchain.h"
#include "run/retry.h"
#include "support/roots.h"
#include "support/variables.h"

// The keys of a kernel that the core understands. Any other belongs to a toolchain.

namespace kiln {

const std::vector<std::string_view>& core_kernel_keys();
bool is_core_kernel_key(std::string_view key);

/// Checks the form of the core keys in a kernel, in `defaults` or in an entry of `per_soc`.
void check_core_keys(const Value& keys);

/// `over` on top of `base`. Options, include folders and steps add up, defines merge, the rest is replaced.
Value overlay_kernel(const Value& base, const Value& over);

RetryPolicy::Mode retry_mode_of(const Value& kernel);
std::chrono::seconds time_limit_of(const Value& kernel);

/// A path that a project's file holds, with its variables expanded.
Path locate_path(const Value& path, const std::string& soc, const Roots& roots,
                 const Environment& environment);

/// Expands a checked kernel's variables and types its paths. `environment` outlives the result.
Unit make_unit(const Value& kernel, const std::string& soc, const Roots& roots,
               const Environment& environment, std::set<std::string>& warnings);

}  // namespace kiln
