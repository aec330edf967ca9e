#pragma once

#include <optional>
#include <string>

#include "cache/key_lock.h"
#include "exec/token_key.h"

namespace kiln {

/// Compiles twins once: variants whose tokens differ only in the name of their binary. The first is compiled,
/// and the others get its object with the symbols renamed. Thread-safe.
class Twins {
 public:
  /// A compile's place among its twins.
  struct Turn {
    std::optional<JobRun> from_twin;  ///< What a twin's result says that the compile will give.
    std::string twin;                 ///< That twin's binary.
    bool is_trusted = false;          ///< The compiler has passed its trial.
    std::optional<KeyLock> lock;      ///< Keeps the others waiting while it compiles, for them or as a trial.
  };

  Twins(RunContext& context, KeyWriter& keys, EntryValidator& validator)
      : context_(context), keys_(keys), validator_(validator) {}

  /// Nothing if a twin or a trial is running, and the step is not to wait for it.
  std::optional<Turn> take_turn(const Step& step, const TokenKey& key, bool may_wait);
  /// Notes, for the compiler, whether `compiled` is what the twin said. Throws Error if a trusted one erred.
  void compare(const Step& step, const Turn& turn, const JobRun& compiled);
  /// Offers its twins a compiled result, whose entry under the token key is `entry`.
  void store(const Step& step, const TokenKey& key, Entry entry);

 private:
  /// False if no twin has been compiled.
  bool find_twin(const Step& step, const TokenKey& key, Turn& turn);
  Digest name_of_trial(const Step& step);

  RunContext& context_;
  KeyWriter& keys_;
  EntryValidator& validator_;
};

}  // namespace kiln
