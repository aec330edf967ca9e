#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "kiln/package_plugin.h"
#include "ops/operator/options.h"
#include "ops/operator/tensors.h"

namespace kiln {

/// A kernel of a project, with the keys that it has on this SoC.
struct Declared {
  std::string folder;
  Value keys;

  const std::string& op_type() const { return (keys["op_type"] ? keys["op_type"] : keys.at("name")).text(); }
};

/// All that a caller has set. A change makes a new one, so each request sees one state from start to end.
struct Setup {
  CompileOptions options;
  std::vector<std::shared_ptr<const Declared>> kernels;
  std::vector<std::string> prebuilt;
  std::map<std::string, TilingFunction> tiling_functions;
};

/// One request to the operator compiler, worked out.
struct Call {
  enum class Purpose { compile, plan, tile, execute };

  PrebuiltQuery query(const Value& keys) const;
  /// Tells it from the calls that have another kernel or other types, under the same setup.
  std::string signature() const;
  /// The same, and from those with other attribute values.
  std::string signature_with_attributes() const;
  /// Tells it from the calls that need another binary or entry.
  std::string identity() const;

  bool wants_static_shape() const;
  bool needs_tiling_data() const;

  std::shared_ptr<const Setup> setup;
  OwnedOperator op;
  Purpose purpose;
  std::shared_ptr<const Declared> kernel;  ///< Without keys if only a prebuilt binary can serve.
  std::string refusal;                     ///< Why that is.
  std::string prebuilt;                    ///< The binary, if it need not be compiled.
  Tiling tiling;
  bool is_from_function = false;  ///< Of `tiling`.
  bool static_shape = false;
};

/// `values` are the profile's.
void check_executable(const Call& call, const Value& values);

/// Gives the caller's `op` the output shapes that `call` has found.
void hand_back_shapes(const Call& call, Operator& op);

}  // namespace kiln
