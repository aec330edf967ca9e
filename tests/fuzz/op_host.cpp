// What `kiln init` reads: OpDef classes and CMake options.

#include <cstdlib>

#include "ascend/init/cmake_file.h"
#include "ascend/init/combinations.h"
#include "ascend/init/macros.h"

namespace {

using namespace kiln::cann;

/// Each list has one name, or as many as the longest.
void check_lengths(const std::vector<OperandDef>& operands) {
  std::size_t length = 1;
  for (const OperandDef& operand : operands) {
    for (const std::size_t size : {operand.dtypes.names.size(), operand.formats.names.size()}) {
      if (size == 0 || (size != 1 && length != 1 && size != length)) std::abort();
      if (size != 1) length = size;
    }
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  read_cmake_file(text, "folder");
  std::string expanded;
  try {
    expanded = expand_macros(Tokens(text, "input"));
  } catch (const kiln::Error&) {
    return 0;  // Macros that expand to too much are refused.
  }
  for (const OpDef& op : read_op_defs(Tokens(expanded, "input"))) {
    for (const auto& [soc, config] : op.socs) {
      try {
        check_lengths(list_combinations(merge_operands(op.common, config)));
      } catch (const kiln::Error&) {
        continue;  // Lists that do not fit are refused.
      }
    }
  }
  return 0;
}
