#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kiln/environment.h"
#include "profile/toolchain_profile.h"
#include "project/user_options.h"
#include "support/once_map.h"

namespace kiln {

/// What differs between the uses of a step for one kernel.
struct Occasion {
  std::string name;
  std::optional<std::uint64_t> key;
  /// What ${input} and ${inputs} stand for. With no files, each is the source.
  std::vector<Path> previous;
  std::vector<Path> unread;
};

/// Fills in the steps that are written in YAML, for one kernel. Each method throws a configuration Error,
/// which names the place, for a mistake in a step. Thread-safe.
class StepCommands {
 public:
  /// `keys` are the kernel's. The other arguments outlive this.
  StepCommands(const ToolchainProfile& profile, const Unit& unit, const Value& keys,
               const Environment& environment, bool is_for_jit);

  bool applies(const StepTemplate& step, const Occasion& occasion) const;
  /// The step's `output`: a relative name that stays inside its folder.
  std::string output_name(const StepTemplate& step, const Occasion& occasion) const;
  /// Its variant is the step's name, or else its tool's.
  Job job(const StepTemplate& step, const Occasion& occasion, const Path& output) const;

  const UserOptions& options() const { return options_; }

 private:
  class Expansion;

  Facts facts_for(const Occasion& occasion) const;
  Args sanitizer_stubs() const;
  Path find_tool(const std::string& name, const Location& where) const;

  const ToolchainProfile& profile_;
  const Unit& unit_;
  const Environment& environment_;
  const Roots roots_;
  UserOptions options_;
  Facts facts_;
  mutable OnceMap<std::string, Path> tools_;
};

}  // namespace kiln
