#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "jit/build.h"

namespace kiln {

/// Finds the library for a request that is not in memory. Thread-safe.
class LibrarySupplier {
 public:
  /// Reads the bundles. Throws Error if one is bad.
  LibrarySupplier(std::shared_ptr<Engine> engine, JitOptions options);

  /// From a bundle, else from the toolchain and the cache, else from the record of a build that the
  /// toolchain made before it was removed. Throws Error.
  std::string library_for(const JitRequest& request, const Cancellation& cancellation) const;

 private:
  std::vector<JitRecord> bundled_records(const Digest& identity, const Store* store) const;
  std::optional<std::string> recorded_library(const std::vector<JitRecord>& records,
                                              RunContext& context) const;
  std::string without_tools(const JitOrder& order, RunContext& context, const Error& cause) const;

  std::shared_ptr<Engine> engine_;
  JitOptions options_;
  std::unordered_map<Digest, std::vector<JitRecord>> records_;  ///< Of the bundles, by request.
  std::unordered_map<Digest, std::string> binaries_;
};

}  // namespace kiln
