#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "kiln/toolchain.h"
#include "run/retry.h"
#include "support/digest.h"
#include "support/process.h"
#include "support/roots.h"
#include "support/stage.h"

namespace kiln {

struct Step;

/// The binaries that are made from one source for one SoC, as for several dtypes. Their compiles may be
/// twins.
struct Siblings {
  static constexpr std::size_t kInOtherProcesses = SIZE_MAX;

  std::string source;
  std::size_t count = 1;
};

/// What the steps of one binary have in common.
struct Scope {
  std::string binary;
  std::string soc;
  Roots roots;
  std::chrono::milliseconds time_limit = std::chrono::minutes(30);
  /// Called only when a failure, or a result that needed a retry, calls for it.
  std::function<RetryPolicy()> retry_policy = [] { return RetryPolicy(); };
  std::string toolchain;
  /// The file that holds the code of its Tasks.
  std::string task_code;
  /// Roots whose folders are part of each job's key, so that no result is carried to or from them.
  std::vector<Root> fixed_roots;
  /// Set if its steps only prepare for this compile, as by precompiling a header.
  const Step* prepares_for = nullptr;
  /// The work folder is removed after the run, so a result that names an earlier one is as good.
  bool work_is_temporary = false;
  /// Its compiles rename paths in debug information, which therefore need not tie a result to its place.
  bool maps_debug_paths = false;
  /// If not empty, tools write their errors to a terminal, and this says what kind.
  std::string terminal;
  Siblings siblings;

  bool is_preparation() const { return prepares_for != nullptr; }
  /// A command that runs in its folder, under its time limit.
  Command command(std::vector<std::string> argv) const {
    return {std::move(argv), roots[Root::project], time_limit};
  }
  std::string label() const { return soc.empty() ? binary : binary + " (" + soc + ")"; }
};

/// A file that a step makes. After a hit it stays in the cache until something needs its bytes.
class Artifact {
 public:
  Artifact(Path path, Step& maker, bool is_text) : path(std::move(path)), maker(&maker), is_text(is_text) {}

  Digest digest() const;
  void set_digest(const Digest& digest);
  std::string absolute_path() const;

  Path path;
  Step* maker;
  bool is_text;  ///< Its digest, and its form in the cache, have placeholders for the roots.
  // The maker's `mutex` guards these.
  bool executable = false;
  bool on_disk = false;

 private:
  Digest digest_;
};

struct StepResult {
  bool cached = false;
  std::string out;
  std::string err;
  std::string notice;  ///< What a retry changed; empty if there was none.
  std::chrono::steady_clock::time_point start;
  std::chrono::milliseconds time{};
  std::uint64_t peak_memory = 0;
  Digest footprint;     ///< Names the blob that lists what a job read; nothing if the result is not cached.
  std::string warning;  ///< From kiln, about this run alone.
  std::string why_not_cached;  ///< Empty if the fault lies with the cache, which reports that itself.
};

struct Step {
  /// A file whose text is already known.
  struct Text {
    std::string contents;
  };

  const Scope* scope = nullptr;
  Stage stage = Stage::compile;
  std::variant<Job, Task, Text> work;
  /// Every file that it names as an input, with the artifact if another step makes it.
  std::vector<std::pair<const Path*, Artifact*>> inputs;
  std::vector<Artifact> outputs;
  std::string label;         ///< Such as "Add (host): compile key 3".
  Digest id;                 ///< Of the label.
  bool is_shareable = true;  ///< False keeps its result out of a shared cache.
  bool is_verbatim = false;  ///< Its line declares no output. Its only one is the job's WrittenFiles.
  std::mutex mutex;          ///< Held while its result is looked up, made or restored.
  /// Guards its outputs' digests, which its readers' keys need. It is never held across a call.
  std::mutex digest_mutex;
  std::optional<StepResult> result;
  /// Called when its first process has a slot, so that a step which only waits is not said to run.
  std::function<void()> on_start;
  mutable std::atomic<bool> has_started{false};

  const Job* job() const { return std::get_if<Job>(&work); }
  bool is_text() const { return std::holds_alternative<Text>(work); }
  std::string_view variant() const;
  /// Sets the work, and from it the label, the id, the outputs and the inputs' paths.
  void prepare(const Scope& of, Stage in, std::variant<Job, Task> what);
  /// Makes it a step whose result is `contents`, and so is done already.
  void prepare_text(const Scope& of, const Path& file, std::string contents);
};

/// Whether the job runs a GCC-style compiler.
inline bool is_compile(const Job& job) {
  return job.dependencies == Dependencies::compiler || job.dependencies == Dependencies::preprocessor;
}

/// The program and its arguments, with each output under its final name.
std::vector<std::string> command_of(const Path& program, const Args& args, const Roots& roots);

}  // namespace kiln
