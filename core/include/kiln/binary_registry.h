#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kiln/session.h"

namespace kiln {

enum class BinaryKind {
  kernel,
  cube_kernel,    ///< A kernel that runs on cube cores alone.
  vector_kernel,  ///< A kernel that runs on vector cores alone.
  cpu_builtin,    ///< The JSON description of control-CPU code that is already on the device.
  cpu_custom,     ///< A description with the library of that base name beside it, or a library's bytes.
};

/// Where a binary comes from: `bytes`, else `file`, else wherever `name` is found.
struct BinarySource {
  std::string name;  ///< By default the absolute path of `file`, or a digest of `bytes`.
  std::string file;
  std::string bytes;
  BinaryKind kind = BinaryKind::kernel;
};

/// One parameter of a kernel.
struct Argument {
  enum class Kind {
    word,          ///< An integer or a device address, passed as it is.
    host_input,    ///< Host memory. The kernel gets the address of a copy.
    host_output,   ///< The same, and the launch waits for the kernel and copies it back.
    sync_address,  ///< Where a mixed kernel's cores meet. The runtime knows it.
  };

  Kind kind = Kind::word;
  std::uint64_t word = 0;
  void* host = nullptr;
  std::size_t size =
      0;  ///< Of the host memory. A word is narrow with 1, 2 or 4 here, and otherwise has 8 bytes.

  static Argument integer(std::uint64_t value) { return {Kind::word, value}; }
  /// For a parameter of `size` bytes, such as an int32_t.
  static Argument integer(std::uint64_t value, std::size_t size) {
    return {Kind::word, value, nullptr, size};
  }
  static Argument address(const void* device) { return integer(reinterpret_cast<std::uintptr_t>(device)); }
  static Argument input(const void* host, std::size_t size) {
    return {Kind::host_input, 0, const_cast<void*>(host), size};
  }
  static Argument output(void* host, std::size_t size) { return {Kind::host_output, 0, host, size}; }
};

/// A function of a loaded binary, which it keeps loaded.
class KILN_API KernelFunction {
 public:
  /// The runtime's own handle. On `host`, the function's address.
  void* handle() const { return handle_; }
  /// Queues the kernel on `stream`, where null is the default one. Throws Error.
  void launch(const std::vector<Argument>& arguments, std::uint32_t blocks = 1, void* stream = nullptr) const;

 private:
  friend class LoadedBinary;
  std::shared_ptr<const class Image> image_;
  void* handle_ = nullptr;
};

/// A binary in one context, which stays loaded as long as a copy of this lives.
class KILN_API LoadedBinary {
 public:
  const std::string& name() const;
  /// The runtime's own handle.
  void* handle() const;
  /// `op_type` is for a `cpu_custom` binary that came as bytes. Throws Error if there is no such function.
  KernelFunction function(const std::string& name, const std::string& op_type = {}) const;

 private:
  friend class BinaryRegistry;
  std::shared_ptr<const class Image> image_;
};

/// Loads each binary once for each of the runtime's contexts. Thread-safe. Every failure is an Error.
class KILN_API BinaryRegistry {
 public:
  /// The bytes of a binary that was found nowhere else, or nothing. It may be called from any thread.
  using Provider = std::function<std::optional<std::string>(const std::string& name)>;

  /// Needs the SoC's runtime, but no compiler.
  BinaryRegistry(const Session& session, const std::string& soc, Provider provider = {});

  /// False if this device cannot load control-CPU binaries through handles.
  bool has_handles() const;
  /// Loads into the calling thread's context. New contents under an old name take its place.
  LoadedBinary load(const BinarySource& source) const;
  /// Forgets `name` in the calling thread's context. It is unloaded now, or else with its last handle.
  void unload(const std::string& name) const;
  /// The same for every binary of every context. It goes on after a failure, and then reports them all.
  void unload_all() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace kiln
