#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <unordered_map>

#include "exec/step.h"

namespace kiln {

/// Decides which compiles of a cold build are worth a run of the preprocessor. The first few of each binary
/// are samples; the others look for a twin only if a sample had one. It never decides a result. Thread-safe.
class TwinSurvey {
 public:
  /// Whether the compile should make way for the samples of its binary's siblings.
  bool should_wait(const Step& step);
  bool may_have_a_twin(const Step& step);
  /// `key` is what the compile has in common with its twins; empty if it can have none.
  void report(const Step& step, const std::string& key);

 private:
  struct Binary {
    std::set<const Step*> samples;
    std::set<const Step*> reported;
    bool has_twin = false;
  };
  struct Source {
    std::unordered_map<Digest, Binary*> keys;
    std::size_t surveyed = 0;  ///< The binaries all of whose samples have reported.
  };

  /// Makes it one if its binary has too few.
  bool is_sample(const Step& step);

  std::mutex mutex_;
  std::map<const Scope*, Binary> binaries_;
  std::map<std::string, Source> sources_;
};

}  // namespace kiln
