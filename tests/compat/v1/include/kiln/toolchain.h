#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/environment.h"
#include "kiln/job.h"
#include "kiln/plugin.h"
#include "kiln/value.h"

namespace kiln {

/// One kernel on one SoC, with defaults, per-SoC overrides and variables already applied.
struct Unit {
  std::string name;
  std::string entry;
  Path source;
  /// The user's include folders, defines and options, in that order.
  Args options;
  bool sanitizer = false;
  std::string prefix_header;
  /// The keys that toolchains declare. They have passed their checks.
  Value settings;
  /// The arrangement of the output folder that was asked for; empty for the plain one.
  std::string layout;
  /// Where the kernel was declared.
  Location where;
  /// Turns a path that the user wrote into a Path, after expanding its ${variables}.
  std::function<Path(const Value&)> locate;
  /// The absolute form of a path outside the work folder.
  std::function<std::string(const Path&)> absolute;
};

/// What a profile's `when`, `unless` and ${name} can refer to.
struct Facts {
  std::multimap<std::string, std::string, std::less<>> conditions;
  std::map<std::string, std::string, std::less<>> variables;
};

/// A SoC's profile as one toolchain sees it: that toolchain's configuration, then each profile
/// down the `extends` chain.
class Profile {
 public:
  virtual ~Profile() = default;
  virtual const std::string& soc() const = 0;
  /// The merged `values` maps.
  virtual const Value& values() const = 0;
  /// Applies the edits of the flag list `list` to `args`. Beside `facts`, the conditions `option`
  /// and `soc` and the variables ${toolkit} and ${soc} are known.
  virtual void edit(std::string_view list, const Unit& unit, const Facts& facts, Args& args) const = 0;
};

/// Receives a recipe's steps. A step waits for the earlier steps that make its inputs.
class Steps {
 public:
  using Continuation = std::function<void(Steps&, const std::vector<std::string>& contents)>;

  virtual ~Steps() = default;
  virtual void run(Job job) = 0;
  virtual void run(Task task) = 0;
  /// Makes a file in the work folder. Keep absolute paths out of it, so that its users can be cached.
  virtual void write(const Path& file, std::string text) = 0;
  /// Calls `next` with the contents of `files` once they are made. It may add steps to the same stage.
  virtual void then(std::vector<Path> files, Continuation next) = 0;
  /// Puts `file` at `name` in the SoC's output folder once all of the recipe's steps have succeeded.
  virtual void publish(const Path& file, std::string name) = 0;
  virtual void warn(std::string message) = 0;
};

enum class Stage { discover, generate, compile, merge, link, describe };

/// Sees a recipe's commands, cached ones too. Calls never overlap.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void ran(Stage stage, const std::vector<std::string>& command, std::string_view output) = 0;
  virtual void finished(bool succeeded) = 0;
};

/// How one binary is made. Once `discover` and all that it started are done, the other stages
/// are asked for their steps, in order. Calls on one recipe never overlap.
class Recipe {
 public:
  virtual ~Recipe() = default;
  /// Names the binary: unique within its SoC, and usable as a file name.
  virtual std::string name() const = 0;
  virtual void discover(Steps& /*steps*/) {}
  virtual void generate(Steps& /*steps*/) {}
  virtual void compile(Steps& steps) = 0;
  virtual void merge(Steps& /*steps*/) {}
  virtual void link(Steps& /*steps*/) {}
  virtual void describe(Steps& /*steps*/) {}
  virtual Observer* observer() { return nullptr; }
};

/// Which values to make constants, in which kernel of a binary.
struct Specialization {
  std::string entry;
  std::uint64_t tiling_key = 0;  ///< That `entry` stands for, if a toolchain built it.
  /// The bytes that each parameter of the launch points to; empty where they are not constants.
  std::vector<std::string> arguments;
  Args options;  ///< For the basic compiles alone.
  bool super_kernel = false;
  Args super_kernel_options;
};

/// One result of `kiln doctor`.
struct Finding {
  enum class Level { ok, warning, error };

  Level level;
  std::string text;
  std::string cure;  ///< What to do about it; empty if it is ok.
};

/// A toolchain set up for one SoC. It makes jobs and reads their results; it never starts a process.
/// Its methods may be called from several threads.
class Toolchain {
 public:
  virtual ~Toolchain() = default;
  /// The absolute path that Root::toolkit stands for; empty if there is none.
  virtual std::string toolkit() const { return {}; }
  /// One line on which tools were chosen and why.
  virtual std::string summary() const = 0;
  /// One recipe for each binary of `unit`, which outlives them. Throws Error if it cannot be built.
  virtual std::vector<std::unique_ptr<Recipe>> recipes(const Unit& unit) const = 0;
  /// For the JIT: a recipe that publishes one shared library, in which `unit.entry` keeps its name. The
  /// settings are `kernel_type` and perhaps `preset`. Null if it cannot make what a program can load.
  virtual std::unique_ptr<Recipe> module_recipe(const Unit& /*unit*/) const { return nullptr; }
  /// A recipe whose last publication is the binary `name` of `unit`, with one kernel and its constants. Null
  /// if it has none. A configuration Error with no place blames the constants. The arguments outlive it.
  virtual std::unique_ptr<Recipe> specialized_recipe(const Unit& /*unit*/, const std::string& /*name*/,
                                                     const Specialization& /*request*/) const {
    return nullptr;
  }
  /// The values of Unit::layout that it knows, beside the plain one.
  virtual std::vector<std::string> layouts() const { return {}; }
  /// Files that index the SoC's folder below `output_folder` once a build has filled it: their text,
  /// by name relative to `output_folder`.
  virtual std::map<std::string, std::string> index(const std::string& /*layout*/,
                                                   const std::string& /*output_folder*/) const {
    return {};
  }
  /// What `kiln doctor` should say of the install, beyond what a trial build shows.
  virtual std::vector<Finding> examine() const { return {}; }
};

/// The most compiles that one binary may need. Recipes refuse before they list more.
inline constexpr std::size_t kMaxVariants = 65536;

class ToolchainPlugin {
 public:
  static constexpr int kVersion = 1;
  static constexpr const char* kName = "ToolchainPlugin";

  /// A kernel key that this toolchain understands. `check` throws Error for a bad value.
  struct Setting {
    std::string name;
    std::function<void(const Value&)> check;
  };

  virtual ~ToolchainPlugin() = default;
  virtual std::vector<Setting> settings() const { return {}; }
  /// Finds the tools. Both arguments outlive the result.
  virtual std::unique_ptr<Toolchain> open(const Profile& profile, const Environment& environment) const = 0;
};

}  // namespace kiln
