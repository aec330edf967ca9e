#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "exec/step_runner.h"
#include "support/once_map.h"

namespace kiln {

enum class CompilerFamily { gcc, clang, other, unknown };

/// Knows what kind each compiler is, and how one that is not known to handle precompiled headers fared.
/// Thread-safe.
class CompilerChecks {
 public:
  struct Result {
    std::string fault;  ///< Empty if it handles them.
    template <typename Self, typename Io>
    static void fields(Self& self, Io& io) {
      io(self.fault);
    }
  };

  explicit CompilerChecks(StepRunner& runner) : runner_(runner), context_(runner.context()) {}

  /// It is unknown if the compiler gave no answer, as when it was killed.
  CompilerFamily family_of(const Step& step);

  /// Nothing if the step's compiler is still to be tried.
  std::optional<Result> result_for(const Step& step);
  void record(const Step& step, const Result& result);

 private:
  Digest name_for(const Step& step);

  StepRunner& runner_;
  RunContext& context_;
  OnceMap<Digest, CompilerFamily> families_;
  std::mutex mutex_;
  std::unordered_map<Digest, Result> results_;
};

}  // namespace kiln
