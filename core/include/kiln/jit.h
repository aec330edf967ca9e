#pragma once

#include <chrono>
#include <cstddef>
#include <future>
#include <map>
#include <memory>
#include <string>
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

/// A request that was hashed once, for the callers that ask most often. Any Jit takes it.
class KILN_API PreparedRequest {
 public:
  explicit PreparedRequest(JitRequest request);
  const JitRequest& request() const;

 private:
  friend class Jit;
  struct Data;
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

/// Turns requests into callable kernels: from memory, else from the cache, else by compiling. Thread-safe.
class KILN_API Jit {
 public:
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

  /// Makes the next request for each kernel look at the disk again, and so notice edits.
  void refresh() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace kiln
