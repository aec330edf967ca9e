#pragma once

#include <chrono>
#include <cstddef>
#include <future>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/session.h"

namespace kiln {

/// What to compile. Relative paths start at the Jit's folder.
struct JitRequest {
  /// Which cores run the kernel. A mixed type is named for its ratio of cube to vector cores.
  enum class KernelType { cube, vector, mix_1_0, mix_0_1, mix_1_1, mix_1_2 };

  std::string source;       ///< A file.
  std::string source_text;  ///< In place of `source`.
  std::string soc;          ///< Any spelling. "auto" asks the device.
  std::string entry = "run";
  std::map<std::string, std::string> defines;
  std::vector<std::string> include_dirs;
  std::vector<std::string> options;
  KernelType kernel_type = KernelType::cube;
  std::string preset;     ///< Conventions of a kernel library, which the toolchain's configuration defines.
  std::string toolchain;  ///< Empty for the SoC's own.
};

/// How a request's library is linked.
struct Linkage {
  /// In place of the request's `entry`. "*" stands for every extern "C" symbol.
  std::vector<std::string> exports;
  /// Each is a name, as after -l, or a file. A shared library that is given as a file is loaded from there.
  std::vector<std::string> libraries;
};

/// A request that was hashed once, for the callers that ask most often. Any Jit takes it.
class KILN_API PreparedRequest {
 public:
  explicit PreparedRequest(JitRequest request);
  PreparedRequest(JitRequest request, Linkage linkage);
  const JitRequest& request() const;

  struct Data;

 private:
  friend class Jit;
  std::shared_ptr<const Data> data_;
};

/// A loaded entry point. Its library stays loaded while any copy lives, even after its Jit is gone.
class Kernel {
 public:
  Kernel() = default;
  /// `entry` points at the function and owns whatever keeps it loaded.
  explicit Kernel(std::shared_ptr<void> entry) noexcept : entry_(std::move(entry)) {}

  explicit operator bool() const noexcept { return entry_ != nullptr; }
  void* address() const noexcept { return entry_.get(); }

  /// As in `kernel.as<int(int)>()(3)`. Nothing checks the type.
  template <typename Function>
  Function* as() const noexcept {
    return reinterpret_cast<Function*>(address());
  }

 private:
  std::shared_ptr<void> entry_;
};

/// What a request was compiled to, and perhaps loaded. Copies share it, and it outlives its Jit.
class KILN_API Module {
 public:
  struct Data;
  Module(std::shared_ptr<const Data> data, bool cached) : data_(std::move(data)), cached_(cached) {}

  /// An exported function or variable. Throws Error if there is none, or if the module was only compiled.
  Kernel symbol(const std::string& name) const;
  std::string_view bytes() const;
  /// A file with those bytes, which is written when first asked for and removed with the module.
  const std::string& path() const;
  /// The tools' arguments, program first, for each step. Empty for what a bundle supplied.
  const std::vector<std::vector<std::string>>& commands() const;
  /// Whether the call that returned this had nothing to compile or link.
  bool cached() const { return cached_; }

 private:
  friend class Jit;
  std::shared_ptr<const Data> data_;
  bool cached_;
};

/// A request that is worked on in the background. Copies share it, and the work goes on if they are dropped.
class KILN_API PendingModule {
 public:
  struct Data;
  explicit PendingModule(std::shared_ptr<const Data> data) : data_(std::move(data)) {}

  bool ready() const;
  /// Returns `ready()`. From then on the request goes before those that nobody waits for.
  bool wait_for(std::chrono::milliseconds patience) const;
  /// Waits in the same way. Throws the request's Error.
  Module get() const;
  /// Ends its tools, unless it is done. Safe to call from a signal handler.
  void cancel() const noexcept;

 private:
  std::shared_ptr<const Data> data_;
};

struct JitOptions {
  /// Where relative paths start. Empty for the working folder, as it is when the Jit is made.
  std::string folder;
  /// The most kernels that are kept in memory.
  std::size_t capacity = 1024;
  /// Files from `kiln cache export` to serve from, with no need to import them.
  std::vector<std::string> bundles;
  /// For each run of a tool.
  std::chrono::seconds time_limit = std::chrono::minutes(30);
};

/// Turns requests into callable kernels: from memory, else from the cache, else by compiling. Thread-safe,
/// and a forked child may go on using it.
class KILN_API Jit {
 public:
  enum class Goal { load, compile };

  Jit();
  explicit Jit(const JitOptions& options);
  /// Shares the session's cache, job slots, environment and event sink.
  explicit Jit(const Session& session, const JitOptions& options = {});
  Jit(Jit&&) noexcept;
  Jit& operator=(Jit&&) noexcept;
  /// Cancels the asynchronous requests that are not done.
  ~Jit();

  /// Throws Error. A failure is not remembered, so the next call tries again.
  Kernel get(const JitRequest& request) const;
  Kernel get(const PreparedRequest& request) const;
  /// Returns at once. The work goes on even if the future is dropped.
  std::future<Kernel> get_async(const JitRequest& request) const;
  /// Gets them all side by side. Throws the first one's Error, after the others are done.
  std::vector<Kernel> warm_up(const std::vector<JitRequest>& requests) const;

  /// As `get`, for the whole library. Cancelling ends only this call; others that want the same go on.
  Module load(const PreparedRequest& request, const Cancellation& cancellation = {}) const;
  /// Loads nothing, so the result may be a binary for a device.
  Module compile(const PreparedRequest& request, const Cancellation& cancellation = {}) const;
  /// Returns at once.
  PendingModule submit(const PreparedRequest& request, Goal goal = Goal::load) const;
  /// Writes a bundle of these kernels alone, compiling those that it must. Throws Error.
  void export_bundle(const std::string& file, const std::vector<PreparedRequest>& requests) const;

  /// Makes the next request for each kernel look at the disk again, and so notice edits.
  void refresh() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace kiln
