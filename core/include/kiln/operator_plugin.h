#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kiln/package_plugin.h"

// What the operator compiler asks of a SoC's plugins beyond their PackagePlugin and RuntimePlugin. Each
// interface is optional: without it, only the calls that need it are refused. Methods may be called from
// several threads, and throw Error. The operands of a query may be lists.

namespace kiln {

struct PrebuiltMatch {
  std::string binary;             ///< Empty if none serves.
  bool reads_attributes = false;  ///< Other attribute values might have another result.
  std::string refusal;            ///< Why a package that has the operator does not serve.
};

struct OperatorConvention : CallingConvention {
  enum class Passing {
    address,     ///< Null if the operand is absent or empty.
    nothing,     ///< The kernel has no parameter for it.
    descriptor,  ///< A list, as one block with the shapes and addresses.
    addresses,   ///< A list, as one parameter for each tensor.
  };
  struct Parameter {
    Passing passing = Passing::address;
    std::string initial_value;  ///< Bytes that are repeated over an output before the launch.
  };

  std::vector<Parameter> operands;    ///< The inputs, then the outputs.
  std::size_t debug_buffer_size = 0;  ///< Of the start of the workspace, where the kernel prints.
  bool takes_buffer_sizes = false;    ///< Behind the tiling data, for the kernel's range checks.
  Value launch_attributes;            ///< A map, for the runtime.
};

/// Takes the place of Packages::find_prebuilt and Packages::convention.
class OperatorPackages {
 public:
  virtual ~OperatorPackages() = default;
  /// `binary_key` is that of the call's Tiling.
  virtual PrebuiltMatch match(const PrebuiltQuery& query, const std::string& binary_key,
                              const std::vector<std::string>& folders) const = 0;
  /// `query.kernel` are the keys that `binary` was compiled with, if kiln did that.
  virtual OperatorConvention convention(const PrebuiltQuery& query, const std::string& binary,
                                        std::uint64_t tiling_key) const = 0;
};

/// Of the plugin in `values.packages`.
class OperatorPackagePlugin {
 public:
  static constexpr int kVersion = 1;
  static constexpr const char* kName = "OperatorPackagePlugin";

  virtual ~OperatorPackagePlugin() = default;
  /// Must work without a compiler. Both arguments outlive the result.
  virtual std::unique_ptr<OperatorPackages> open(const Profile& profile,
                                                 const Environment& environment) const = 0;
};

/// One operator's tiling function, in the operator's own host code.
class TilingLibrary {
 public:
  virtual ~TilingLibrary() = default;
  /// All of the query's shapes are known.
  virtual Tiling tile(const PrebuiltQuery& query) const = 0;
};

/// Of the plugin in `values.packages`.
class TilingPlugin {
 public:
  static constexpr int kVersion = 1;
  static constexpr const char* kName = "TilingPlugin";

  struct Request {
    std::string op_type;
    std::string library;  ///< The absolute path that the operator's kernel declares, if it does.
    std::string binary;   ///< The prebuilt one that will run, if there is one.
    std::string chip;     ///< Its full name, if the SoC was named so.
  };

  virtual ~TilingPlugin() = default;
  /// Null if the request leads to no library. `profile` and `environment` outlive the result.
  virtual std::unique_ptr<TilingLibrary> open(const Request& request, const Profile& profile,
                                              const Environment& environment) const = 0;
};

/// The device memory and the launches of the calling thread's context.
class OperatorRuntime {
 public:
  virtual ~OperatorRuntime() = default;
  virtual void* allocate(std::size_t size) const = 0;
  virtual void free(void* device) const = 0;
  /// Copies are done when they return, and wait for no stream.
  virtual void copy_to_device(void* device, const void* host, std::size_t size) const = 0;
  virtual void copy_to_host(void* host, const void* device, std::size_t size) const = 0;
  /// Repeats `pattern` over `size` bytes, after the work that `stream` holds.
  virtual void fill(void* device, std::size_t size, const std::string& pattern, void* stream) const = 0;
  virtual void synchronize(void* stream) const = 0;
  /// As Runtime::launch, of a function that the same plugin's Runtime has found.
  virtual void launch(void* function, const std::vector<Argument>& arguments, std::uint32_t blocks,
                      void* stream, const Value& attributes) const = 0;
  /// Shows what a finished kernel has printed into its debug buffer.
  virtual void print(void* buffer, std::size_t size, void* stream, const std::string& op_type) const = 0;
};

/// Of the plugin in `values.runtime`.
class OperatorRuntimePlugin {
 public:
  static constexpr int kVersion = 1;
  static constexpr const char* kName = "OperatorRuntimePlugin";

  virtual ~OperatorRuntimePlugin() = default;
  /// `values` are the profile's. Both arguments outlive the result.
  virtual std::unique_ptr<OperatorRuntime> open(const Value& values,
                                                const Environment& environment) const = 0;
};

}  // namespace kiln
