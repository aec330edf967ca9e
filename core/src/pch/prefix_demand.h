#pragma once

#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "support/digest.h"

namespace kiln {

/// How many compiles have wanted each prefix. It outlives a run, so that requests for one kernel at a
/// time add up. Thread-safe.
class PrefixDemand {
 public:
  void add(const Digest& prefix, std::size_t compiles) {
    constexpr std::size_t kMostRemembered = 4096;
    const std::lock_guard lock(mutex_);
    if (compiles_.size() == kMostRemembered) {
      compiles_.clear();
      refused_.clear();
    }
    compiles_[prefix] += compiles;
    total_ += compiles;
  }

  /// Keeps single compiles from trying a failed proof over and over.
  void refuse(const Digest& prefix) {
    const std::lock_guard lock(mutex_);
    refused_.insert(prefix);
  }

  /// A prefix costs two or three compiles, and its users wait for it. With a processor
  /// for every compile, they are better off without.
  bool pays(const Digest& prefix, std::size_t processors) {
    constexpr std::size_t kLeastUsers = 4;
    const std::lock_guard lock(mutex_);
    return compiles_[prefix] >= kLeastUsers && total_ >= 2 * processors && refused_.count(prefix) == 0;
  }

 private:
  std::mutex mutex_;
  std::unordered_map<Digest, std::size_t> compiles_;
  std::unordered_set<Digest> refused_;
  std::size_t total_ = 0;
};

}  // namespace kiln
