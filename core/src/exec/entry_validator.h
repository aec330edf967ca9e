#pragma once

#include <optional>
#include <string>

#include "exec/footprint_builder.h"

namespace kiln {

/// Works out, and later checks, the conditions beyond its key under which a job's result holds.
class EntryValidator {
 public:
  EntryValidator(RunContext& context, JobRunner& runner) : context_(context), runner_(runner) {}

  /// Fills in the conditions of `entry` for a job that just made `outputs`. Throws Uncacheable.
  void record(const Step& step, const JobRun& run, const std::vector<std::string>& outputs, Entry& entry);

  /// Both throw Uncacheable.
  Footprint footprint_of(const Step& step, const JobRun& run) {
    return FootprintBuilder(context_, step, run, mentions_).finish();
  }
  Digest store_footprint(const Footprint& footprint) const;

  /// The first condition of `entry` that does not hold, in words; nothing if all do.
  /// `need_inputs` is called before a check that reads the step's inputs.
  std::optional<std::string> first_unmet(const Step& step, const Digest& key, const Entry& entry,
                                         const std::function<void()>& need_inputs);

 private:
  /// What the steps that share a footprint still have to check for themselves.
  struct Check {
    std::optional<std::string> change;
    std::vector<Path> moved_places;  ///< The `seen_places` that now lie elsewhere.
    std::string program_folder;
    std::string program_home;
    std::string gap;
  };

  Check check(const Step& step, const Entry& entry, FileTable::Age age) const;
  std::optional<std::string> preprocess(const Step& step) const;
  Digest check_by_preprocessor(const Step& step, FootprintBuilder& builder) const;
  bool code_is_free_of_places(const Step& step, const Digest& key, const Entry& entry,
                              const std::vector<Path>& places,
                              const std::function<void()>& need_inputs) const;
  void note_gap(const Step& step, const std::string& gap) const;

  RunContext& context_;
  JobRunner& runner_;
  PathMentions mentions_;
  /// The variants of a kernel share one footprint, so it is checked once for all.
  OnceMap<std::string, Check> checks_;
  OnceMap<std::string, std::string> homes_;
};

}  // namespace kiln
