#pragma once

#include <optional>
#include <string>

#include "ascend/opc/context.h"

namespace kiln::opc {

/// The `supportInfo` of one entry: the keys by which the runtime picks its binary. The rules are those of the
/// vendor's tool, oddities included, since the index of a package is made from both tools' sidecars.
class SupportInfo {
 public:
  /// `entry` and `attributes` are from the script's answer. They outlive this, as does `context`.
  SupportInfo(const Context& context, const json& entry, const json& attributes,
              const std::string& default_impl_mode);

  /// Whether an optional operand keeps its place in the launch.
  bool input_placeholders() const;
  bool output_placeholders() const;

  /// For the binary that `sidecar` describes.
  json of(const json& sidecar) const;

 private:
  void choose_key_mode();
  std::vector<std::string> operand_keys() const;
  std::string side_key(const json& operands, std::size_t position) const;
  json simplified_keys(const std::string& deterministic) const;
  std::string static_key(const std::string& impl_mode) const;

  const Context& context_;
  const json& entry_;
  const json& attributes_;
  std::vector<std::string> impl_modes_;  ///< An empty one stands for a call that asks for none.
  std::optional<int> key_mode_;          ///< Nothing if there are no simplified keys.
  std::string optional_mode_;
  std::string dynamic_mode_;
};

}  // namespace kiln::opc
