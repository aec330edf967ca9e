#pragma once

#include <map>
#include <mutex>
#include <string>

#include "kiln/error.h"

namespace kiln {

/// A published file that a person named, and not a plugin.
struct NamedOutput {
  Location where;
  bool is_added = false;  ///< It lies beside the binary.
};

/// By name below the SoC's output folder.
using NamedOutputs = std::map<std::string, NamedOutput>;

/// Keeps a file that a person named from taking the place of another of the same build. Thread-safe.
class OutputClaims {
 public:
  /// `named` is null for a plugin's own file. Throws a configuration Error.
  void claim(const std::string& file, const std::string& binary, const NamedOutput* named);

 private:
  struct Claim {
    std::string binary;
    const NamedOutput* named;
  };

  std::mutex mutex_;
  std::map<std::string, Claim> claims_;
};

}  // namespace kiln
