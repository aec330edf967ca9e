#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kiln/cancellation.h"
#include "kiln/environment.h"
#include "kiln/project.h"

namespace kiln {

enum class CacheMode {
  enable,
  force,  ///< Run everything, and store the results.
  disable,
};

struct Event {
  enum class Kind {
    note,     ///< Such as which SoC and tools were chosen.
    warning,  ///< From kiln or a toolchain.
    output,   ///< What a tool printed, less the warnings already shown.
    started,  ///< A step begins to run; `text` is its command.
    finished,
    cached,
  };

  Kind kind;
  std::string step;  ///< Such as "Add (host): compile key 3"; may be empty.
  std::string text;
  std::size_t done = 0;  ///< For `finished` and `cached`: steps done, and steps known so far.
  std::size_t known = 0;
};

/// Calls for one request never overlap, but may come from any thread.
using EventSink = std::function<void(const Event&)>;

/// What is left unset comes from the environment's KILN_ variables, or else from the machine.
struct Options {
  Environment environment = Environment::current();
  unsigned jobs = 0;
  std::uint64_t memory_budget = 0;  ///< Bytes.
  std::optional<CacheMode> cache_mode;
  std::string cache_dir;
  std::string remote_cache;  ///< The URL of a shared cache.
  std::string runner;        ///< Where jobs run: "local", "slurm" or "prefix:COMMAND".
  /// Receives what concerns no single request, and the events of a request that has no sink of its own.
  EventSink on_event;
};

struct BuildRequest {
  std::vector<std::string> socs;     ///< In place of the project's. "auto" asks the device.
  std::vector<std::string> kernels;  ///< Empty for all.
  std::string toolchain;             ///< In place of each kernel's own.
  std::string output_dir = "kiln-out";
  std::string layout;
  bool keep_going = false;
  bool list_inputs = false;  ///< Fill in Report::inputs.
  bool verify = false;       ///< Compile everything, both with and without a shared prefix, and compare.
  Cancellation cancellation;
  EventSink on_event;
};

/// Tells one step of a build from the others.
struct StepName {
  std::string binary;
  std::string soc;
  std::string stage;  ///< Empty for what concerns the binary as a whole.
  std::string variant;
};

struct Report {
  struct Binary {
    std::string kernel;
    std::string soc;
    std::vector<std::string> files;  ///< Absolute paths.
  };
  struct Flag {
    std::string text;
    Location origin;
  };
  struct Failure {
    StepName step;
    Error error;
    std::string reproduce;             ///< A shell command; empty if no tool failed.
    std::vector<Flag> rejected_flags;  ///< Those of a profile or project that the tool complained of.
  };
  /// What another build system must watch to know when to run this build again. Absolute paths.
  struct Inputs {
    std::set<std::string> files;
    std::set<std::string> folders;  ///< In which a new file could take the place of one that was read.
    bool complete = true;           ///< False if a job may have read more, as when it was not cached.
  };
  struct Job {
    StepName step;
    bool cached = false;
    std::string retry;                  ///< What a retry changed; empty if there was none.
    std::chrono::microseconds start{};  ///< From the start of the build.
    std::chrono::milliseconds time{};
    std::uint64_t peak_memory = 0;
  };

  bool cancelled = false;
  std::vector<Binary> binaries;  ///< Those that were published, or already up to date.
  std::vector<Failure> failures;
  std::vector<Job> jobs;
  /// What must not be overlooked: each retry, and each warning that a profile marks as notable.
  std::vector<std::string> notices;
  Inputs inputs;

  bool succeeded() const { return !cancelled && failures.empty(); }
};

struct Plan {
  struct Word {
    std::string text;
    std::string origin;  ///< "file:line:column"; empty if the toolchain supplied it.
  };
  struct Step {
    StepName name;
    std::vector<Word> command;  ///< Empty for a step that kiln does in process.
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    std::string prefix;  ///< For a compile: whether it shares a precompiled prefix, and why not.
  };

  std::string folder;  ///< Where the commands run.
  std::vector<Step> steps;
  std::vector<Report::Binary> binaries;
};

struct SocInfo {
  std::string name;
  std::string description;
  std::string toolchain;
  std::string note;
  std::vector<std::string> parts;
  std::vector<std::string> aliases;
  std::string part;  ///< From `Session::soc`: the full chip name, if the spelling was one.
};

/// Loaded plugins and profiles, a cache and job slots, shared by any number of requests from any threads.
/// It never prints, exits, changes the working folder or handles signals. A forked child may go on using it.
class KILN_API Session {
 public:
  explicit Session(Options options = {});

  /// Throws Error for a bad project or request, before anything is written.
  /// What goes wrong after that is in the report.
  Report build(const Project& project, const BuildRequest& request = {}) const;
  /// Runs only discovery and probes. Throws Error if one fails.
  Plan plan(const Project& project, const BuildRequest& request = {}) const;

  std::vector<SocInfo> socs() const;
  /// What a spelling means. Throws Error, with the candidates, if that is unknown or ambiguous.
  SocInfo soc(const std::string& spelling) const;

 private:
  friend class Engine;
  std::shared_ptr<struct SessionState> state_;
};

}  // namespace kiln
