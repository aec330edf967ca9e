#pragma once

#include <optional>
#include <string>

#include "exec/artifacts.h"
#include "exec/entry_validator.h"

namespace kiln {

/// Finds a step's result in the local cache or the shared one. The caller holds the step's mutex.
class ResultLookup {
 public:
  enum class Restore { what_is_published, all };

  ResultLookup(RunContext& context, EntryValidator& validator, SharedResults& shared, Artifacts& artifacts)
      : context_(context), validator_(validator), shared_(shared), artifacts_(artifacts) {}

  /// What the local cache has under the key of `description`.
  std::optional<Manifest> manifest_for(const std::string& description) const;
  /// Gives the step a stored result that holds and `suits`, and copies it to `used`; false if there is none.
  bool use(Step& step, const std::string& description, const std::optional<Manifest>& manifest,
           Restore restore, Entry* used = nullptr, const std::function<bool(const Entry&)>& suits = {});
  /// Why `use` found none, in words.
  std::string reason_to_run(const Step& step, const std::string& description,
                            const std::optional<Manifest>& manifest);

 private:
  bool use_entry(Step& step, const Entry& entry, const Digest& key, Restore restore);

  RunContext& context_;
  EntryValidator& validator_;
  SharedResults& shared_;
  Artifacts& artifacts_;
};

}  // namespace kiln
