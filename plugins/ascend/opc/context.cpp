#include "ascend/opc/context.h"

#include <boost/algorithm/string/replace.hpp>

namespace kiln::opc {
namespace {

template <typename Entry>
const Entry& entry_named(const std::string& name, const std::vector<Entry>& table, const std::string& what) {
  for (const Entry& entry : table) {
    if (entry.name == name) return entry;
  }
  leave_to_vendor("kiln does not know the " + what + " '" + name + "'");
}

}  // namespace

std::string short_soc_name(const cann::Target& target) {
  const std::string& former_name = target.release["former_name"].text();
  return former_name.empty() ? target.chip.name : former_name;
}

const tensor::DataType& dtype_named(const std::string& name, const tensor::TensorTypes& types) {
  return entry_named(name, types.dtypes, "dtype");
}

const tensor::Format& format_named(const std::string& name, const tensor::TensorTypes& types) {
  return entry_named(name, types.formats, "format");
}

std::string without_variables(const std::string& path) {
  return boost::replace_all_copy(path, "$", "$$");
}

}  // namespace kiln::opc
