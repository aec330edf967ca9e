#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kiln/binary_registry.h"
#include "kiln/plugin.h"

namespace kiln {

/// Loads and launches binaries. Its methods may be called from several threads, and throw Error.
class Runtime {
 public:
  virtual ~Runtime() = default;
  /// The calling thread's context.
  virtual void* context() const { return nullptr; }
  virtual bool has_handles() const { return true; }
  /// Where a binary that is given only by name may lie, the best first.
  virtual std::vector<std::string> search_folders() const { return {}; }
  /// `source.bytes` are always set, and outlive the handle. `source.file` is absolute, or empty.
  virtual void* load(const BinarySource& source) const = 0;
  virtual void* find(void* binary, const std::string& name, const std::string& op_type) const = 0;
  virtual void launch(void* function, const std::vector<Argument>& arguments, std::uint32_t blocks,
                      void* stream) const = 0;
  /// `context` is the one that loaded it, which need not be the calling thread's.
  virtual void unload(void* context, void* binary) const = 0;
};

/// A SoC's profile names its plugin in `values.runtime`.
class RuntimePlugin {
 public:
  static constexpr int kVersion = 1;
  static constexpr const char* kName = "RuntimePlugin";

  virtual ~RuntimePlugin() = default;
  /// `values` are the profile's. Both arguments outlive the result.
  virtual std::unique_ptr<Runtime> open(const Value& values, const Environment& environment) const = 0;
};

}  // namespace kiln
