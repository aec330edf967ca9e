#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "exec/step_key.h"

namespace kiln {

/// Remembers how each compiler that is not known to handle precompiled headers fared. Thread-safe.
class CompilerChecks {
 public:
  struct Result {
    std::string fault;  ///< Empty if it handles them.
    template <typename Self, typename Io>
    static void fields(Self& self, Io& io) {
      io(self.fault);
    }
  };

  CompilerChecks(RunContext& context, KeyWriter& keys) : context_(context), keys_(keys) {}

  /// Nothing if the step's compiler is still to be tried.
  std::optional<Result> result_for(const Step& step);
  void record(const Step& step, const Result& result);

 private:
  Digest name_for(const Step& step);

  RunContext& context_;
  KeyWriter& keys_;
  std::mutex mutex_;
  std::unordered_map<Digest, Result> results_;
};

}  // namespace kiln
