#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "exec/result_lookup.h"
#include "gnu/tokens.h"
#include "gnu/twin_name.h"

namespace kiln {

/// A compile's second key, in which the preprocessor's output stands for the user's source files.
struct TokenKey {
  /// The same without the command's macros and the binary's name, which makes it equal for twins.
  struct ForTwins {
    std::string description;
    TwinName name;
  };

  std::string description;
  std::optional<ForTwins> for_twins;
  JobRun preprocessor;
  /// The files that it stands for, by the names that the compiler gives them.
  std::multimap<std::string, Footprint::File> covered;
  bool has_positions = false;
  TokenPlaces places;
};

/// Finds the result of a compile whose source has changed, but not in meaning. Thread-safe.
class TokenKeys {
 public:
  TokenKeys(RunContext& context, KeyWriter& keys, JobRunner& jobs, EntryValidator& validator,
            ResultLookup& lookup, SharedResults& shared)
      : context_(context),
        keys_(keys),
        jobs_(jobs),
        validator_(validator),
        lookup_(lookup),
        shared_(shared) {}

  /// Whether the step compiles one source to an object.
  bool applies_to(const Step& step) const;

  /// Runs the preprocessor. Nothing if its output cannot stand for the source.
  std::optional<TokenKey> key_for(const Step& step, std::vector<Digest> inputs);
  /// Gives the step the result that is stored under `key`, and returns that result's entry for its first key.
  std::optional<Entry> use(Step& step, const TokenKey& key);
  /// Stores under `key` a result whose entry under the first key is `entry`. Returns the new entry, or
  /// nothing if the tokens may not be all that `run` took from the source.
  std::optional<Entry> store(const Step& step, const TokenKey& key, const JobRun& run, Entry entry);

 private:
  std::string describe_for_twins(const Step& step, std::vector<Digest> inputs,
                                 const std::vector<std::string>& entered);
  std::optional<JobRun> preprocess(const Step& step, const Args& more);
  bool may_be_macros(const Step& step, const std::set<std::string>& words);
  std::optional<TokenKey> describe(const Step& step, std::vector<Digest> inputs, JobRun preprocessor);
  const SourceLayout& layout_of(const std::string& file, const Digest& digest);

  RunContext& context_;
  KeyWriter& keys_;
  JobRunner& jobs_;
  EntryValidator& validator_;
  ResultLookup& lookup_;
  SharedResults& shared_;
  OnceMap<Digest, SourceLayout> layouts_;
};

/// Whether one process alone read the files of these names. A compiler may take several passes and show only
/// one with -E, and what a wrapper reads may be the comments.
bool has_one_reader(const std::set<std::string_view>& names, const JobRun& run);

/// Whether an entry's outputs show that more of the source reached them than its token key allows for.
bool may_hold_more_than_tokens(const Store& store, const Step& step, bool has_positions, const Entry& entry);

/// A run that has read what the preprocessor of `key` read, and the `rest` of what an earlier compile did.
JobRun run_from_tokens(const TokenKey& key, Footprint rest);

}  // namespace kiln
