#pragma once

#include <optional>
#include <string>
#include <vector>

#include "exec/token_key.h"

namespace kiln {

/// Remembers which compiles have run before, on any version of their inputs. A cold build makes no token key,
/// so this also keeps enough of it to tell a first edit that changed only the words of a comment.
/// Thread-safe.
class FirstBuilds {
 public:
  FirstBuilds(RunContext& context, KeyWriter& keys, EntryValidator& validator, SharedResults& shared)
      : context_(context), keys_(keys), validator_(validator), shared_(shared) {}

  /// Here, or on a machine that shares the cache.
  bool has_run(const Step& step);
  /// `entry` is the result of `run`, on `inputs`.
  void note(const Step& step, const std::vector<Digest>& inputs, const JobRun& run, const Entry& entry);
  /// The noted result as an entry for the present `inputs`, if only comments have changed, and none has moved
  /// any code. Its other conditions are still to be checked. Throws Uncacheable.
  std::optional<Entry> carry_over(const Step& step, const std::vector<Digest>& inputs, const TokenKey& key);

 private:
  std::string describe_command(const Step& step);
  Digest code_of(const Step& step, const Footprint::File& file);
  /// For each file of a footprint, the digest of its text without comments; nothing where that is not known.
  std::vector<Digest> code_in(const Step& step, const Footprint& footprint);

  RunContext& context_;
  KeyWriter& keys_;
  EntryValidator& validator_;
  SharedResults& shared_;
  OnceMap<Digest, Digest> code_;
  OnceMap<Digest, bool> noted_footprints_;
};

}  // namespace kiln
