#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "kiln/job.h"
#include "kiln/value.h"

namespace kiln::tensor {

struct DataType {
  std::string name;  ///< Such as "float16".
  std::uint64_t number = 0;
  std::string macro;  ///< Such as "DT_FLOAT16".
  std::string cxx;    ///< Such as "half".
  std::uint32_t bits = 0;
};

struct Format {
  std::string name;  ///< Such as "ND".
  std::uint64_t number = 0;

  std::string macro() const { return "FORMAT_" + name; }
};

/// The dtypes and formats of a profile.
struct TensorTypes {
  explicit TensorTypes(const Value& profile_values);

  std::vector<DataType> dtypes;
  std::vector<Format> formats;
};

/// What an output is filled with before the launch.
struct InitValue {
  const DataType* dtype = nullptr;
  std::variant<std::uint64_t, std::int64_t, double> number;
};

/// An input or output of one binary. The pointers lead into a TensorTypes.
struct Operand {
  enum class Param { required, optional, dynamic };

  std::string name;
  Param param = Param::required;
  const DataType* dtype = nullptr;  ///< Null if it is absent.
  const Format* format = nullptr;
  std::optional<InitValue> init_value;
};

/// One combination of dtypes and formats.
struct Operands {
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;

  bool empty() const { return inputs.empty() && outputs.empty(); }
  /// Inputs, then outputs.
  std::vector<Operand> all() const;
  /// -DDTYPE_X, -DORIG_DTYPE_X and -DFORMAT_X for each that is present.
  std::vector<std::string> macros() const;
  /// The numbers by which the runtime picks a binary, such as "/1,2/1,2". Optional operands play no part.
  std::string lookup_key() const;
};

bool any_is(const std::vector<Operand>& operands, Operand::Param param);

/// Checks all of an `inputs` or `outputs` list that needs no profile.
void check_operands(const Value& list);

/// The distinct combinations that two checked lists declare, in order. With no operands there is one.
std::vector<Operands> read_operands(const Value& inputs, const Value& outputs, const TensorTypes& types);

}  // namespace kiln::tensor
