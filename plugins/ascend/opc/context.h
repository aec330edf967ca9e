#pragma once

#include <string>

#include "ascend/opc/parameter_file.h"
#include "cann/binary.h"

namespace kiln::opc {

/// What all binaries of one call have in common.
struct Context {
  const CommandLine& line;
  const ParameterFile& parameters;
  const cann::Target& target;
  FrontEnd::Host& host;
};

/// The chip's family, as the toolkit's release calls it.
std::string short_soc_name(const cann::Target& target);

/// These leave the call to the vendor's tool if the profile lacks the name.
const tensor::DataType& dtype_named(const std::string& name, const tensor::TensorTypes& types);
const tensor::Format& format_named(const std::string& name, const tensor::TensorTypes& types);

/// For a path in a KernelSpec, in which "${NAME}" would be a variable.
std::string without_variables(const std::string& path);

}  // namespace kiln::opc
