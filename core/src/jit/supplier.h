#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "jit/build.h"

namespace kiln {

/// Finds the binary for a request that is not in memory. Thread-safe.
class BinarySupplier {
 public:
  /// Reads the bundles. Throws Error if one is bad.
  BinarySupplier(Session session, JitOptions options);

  /// From a bundle, else from the toolchain and the cache, else from the record of a build that the
  /// toolchain made before it was removed. Throws Error.
  JitBinary binary_for(const JitRequest& request, const Linkage& linkage, const Demand& demand) const;

  /// A relative path starts at the Jit's folder.
  std::string locate(const std::string& file) const;
  std::string temporary_root() const { return kiln::temporary_root(engine().environment()); }

 private:
  struct Reported {
    std::mutex mutex;
    std::unordered_set<Digest> subjects;
  };

  Engine& engine() const { return *Engine::of(session_); }
  void tell(const Event& event) const;
  std::vector<JitRecord> bundled_records(const Digest& identity, const Store* store) const;
  std::optional<JitBinary> recorded_binary(const std::vector<JitRecord>& records, RunContext& context) const;
  JitBinary without_tools(const JitOrder& order, RunContext& context, const Error& cause) const;
  /// True the first time that it is asked of a request or a message.
  bool is_news(const Digest& subject) const;
  void report_uncached(const JitOrder& order, const std::string& reason) const;

  const Session session_;
  JitOptions options_;
  std::unordered_map<Digest, std::vector<JitRecord>> records_;  ///< Of the bundles, by request.
  std::unordered_map<Digest, std::string> binaries_;
  PerProcess<Reported> reported_;
};

}  // namespace kiln
