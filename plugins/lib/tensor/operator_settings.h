#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kiln/toolchain.h"

namespace kiln::tensor {

struct Attribute {
  std::string name;
  std::string type;
};

struct StaticShape {
  Value tiling_key;
  Value tiling_data;
  std::int64_t block_dim = -1;
  std::int64_t workspace_size = 0;
};

/// The kernel keys that describe an operator to any toolchain. `inputs` and `outputs` are only checked here,
/// as it takes a profile to read them.
struct OperatorSettings {
  Value kernel_type;
  std::vector<Attribute> attributes;
  std::string op_type;
  bool deterministic = false;
  std::optional<StaticShape> static_shape;
};

/// How one key is read into a `Settings`.
template <typename Settings>
struct KeyReader {
  const char* key;
  void (*read)(const Value& value, Settings& settings);

  ToolchainPlugin::Setting declaration() const {
    return {key, [read = read](const Value& value) {
              Settings unused;
              if (value) read(value, unused);
            }};
  }
};

void read_operator_settings(const Unit& unit, OperatorSettings& settings);
std::vector<ToolchainPlugin::Setting> declare_operator_settings();

/// `value`, which must be no list or map.
const Value& scalar(const Value& value);
/// The choice that `word` names, in the choice's own letter case.
std::string one_of(const Value& word, const std::vector<std::string_view>& choices);

}  // namespace kiln::tensor
