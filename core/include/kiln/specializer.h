#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kiln/session.h"

namespace kiln {

struct SpecializeRequest {
  std::string resource_id;
  std::string entry;  ///< The kernel's name in the generic binary, which it keeps.
  /// The bytes that each parameter points to, by position. Empty where it is not to be a constant.
  std::vector<std::string> arguments;
  std::vector<std::string> options;  ///< One word each, for the basic compiles alone.
  /// For the super-kernel compiles alone, which "--enable-super-kernel" among them asks for.
  std::vector<std::string> super_kernel_options;
  Cancellation cancellation;
  EventSink on_event;
};

/// An Error with the number that the vendor's call returns for the same fault.
class KILN_API SpecializeError : public Error {
 public:
  enum Code : int {
    invalid_input = 176001,
    invalid_option = 176002,
    compilation = 176003,
    linking = 176004,
    out_of_memory = 276001,
    failure = 576000,
  };

  SpecializeError(Code code, const Error& error) : Error(error), code_(code) {}
  Code code() const noexcept { return code_; }

 private:
  Code code_;
};

/// Rebuilds kernels with run-time arguments as constants. Thread-safe.
class KILN_API Specializer {
 public:
  Specializer(const Session& session, const std::string& soc);

  /// Makes a resource of each binary that `build` makes of `project` for this SoC, and returns the ids: its
  /// name and, if it is in `build.output_dir` with a sidecar, its SHA-256. A later resource takes over an id.
  std::vector<std::string> add_project(const Project& project, const BuildRequest& build = {}) const;
  /// Adds the resources of a manifest, or of a library of manifests, and returns their ids.
  std::vector<std::string> add_manifest(const std::string& file) const;

  /// Replaces `output` at once and whole. Throws SpecializeError, and then leaves it as it was.
  void specialize(const SpecializeRequest& request, const std::string& output) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace kiln
