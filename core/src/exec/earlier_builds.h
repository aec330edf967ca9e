#pragma once

#include <optional>
#include <string>
#include <vector>

#include "exec/token_key.h"

namespace kiln {

/// Remembers the last result of each compile, on any version of its inputs, with enough of those to tell an
/// edit that changed only comments. That serves where there is no token key yet, as after a cold build, and
/// later spares the preprocessor's run. Thread-safe.
class EarlierBuilds {
 public:
  EarlierBuilds(RunContext& context, KeyWriter& keys, EntryValidator& validator, SharedResults& shared)
      : context_(context), keys_(keys), validator_(validator), shared_(shared) {}

  /// Here, or on a machine that shares the cache.
  bool has_run(const Step& step);
  /// `entry` is the result of `run`, on `inputs`. `key` is null unless that result is stored under it too.
  void note(const Step& step, const std::vector<Digest>& inputs, const JobRun& run, const Entry& entry,
            const TokenKey* key);
  /// The noted result as an entry for the present `inputs`, if only comments have changed, and none has moved
  /// any code. Its other conditions are still to be checked. With no `key`, which would show what the
  /// preprocessor makes of the new comments, only their plain words may differ. Throws Uncacheable.
  std::optional<Entry> carry_over(const Step& step, const std::vector<Digest>& inputs, const TokenKey* key);

 private:
  std::string describe_command(const Step& step);
  const CodeDigests& code_of(const Step& step, const Footprint::File& file);
  /// For each file of a footprint; empty ones where they are not known.
  std::vector<CodeDigests> code_in(const Step& step, const Footprint& footprint);

  RunContext& context_;
  KeyWriter& keys_;
  EntryValidator& validator_;
  SharedResults& shared_;
  OnceMap<Digest, CodeDigests> code_;
  OnceMap<Digest, bool> noted_;  ///< What this run has saved already.
};

}  // namespace kiln
