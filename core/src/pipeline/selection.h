#pragma once

#include <deque>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "exec/step.h"
#include "kiln/session.h"
#include "pipeline/output_claims.h"
#include "pipeline/targets.h"

namespace kiln {

class YamlSteps;

/// One binary to make.
struct BinaryToBuild {
  const Target* target;
  const Unit* unit;
  std::unique_ptr<Recipe> recipe;
  Scope scope;
  std::string output_folder;  ///< The SoC's; empty if nothing is to be published.
  // Null unless YAML adds steps to the recipe.
  std::shared_ptr<const YamlSteps> yaml;
  std::shared_ptr<NamedOutputs> named_outputs;
  bool is_exported = false;  ///< Another build system makes some of its work files.

  /// Null for a file that a plugin named.
  const NamedOutput* named_output(const std::string& name) const;
};

/// What a request asks of a project, worked out without running or writing anything.
struct Selection {
  std::string output_dir;  ///< Absolute.
  std::deque<Unit> units;
  std::deque<BinaryToBuild> binaries;
  std::vector<const Target*> targets;
  /// For each target, which SoC the name was taken to mean and which tools will be used.
  std::vector<std::string> notes;
  std::set<std::string> warnings;
  std::vector<Report::Failure> failures;  ///< Of the kernels and SoCs that OnMistake::go_on passed over.
};

struct Limits {
  std::chrono::milliseconds time;
  RetryPolicy::Mode retries = RetryPolicy::Mode::by_rule;
};

/// The roots of a project in `folder` that `target` builds, with no work folder yet.
Roots roots_for(const Target& target, const std::string& folder);

/// The scope of the steps of the binary `name`. `target` and `unit` outlive it.
Scope make_scope(std::string name, const Target& target, const Unit& unit, Roots roots, const Limits& limits);

/// A kernel's keys with the project's defaults and the overrides for `soc` applied.
Value kernel_keys_on(const Soc& soc, const Project& project, const Value& kernel, Targets& targets);

/// What to do about a mistake in one requested kernel or SoC, while others can be built.
enum class OnMistake { stop, go_on };

/// Throws a configuration Error for a mistake in the project or the request. One in a kernel or a SoC that
/// the request leaves out is a warning.
Selection select(const Project& project, const BuildRequest& request, Targets& targets,
                 const Environment& environment, OnMistake on_mistake);

}  // namespace kiln
