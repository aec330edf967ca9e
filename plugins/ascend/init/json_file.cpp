#include "ascend/init/json_file.h"

#include <nlohmann/json.hpp>

namespace kiln::cann {
namespace {

Value to_value(const nlohmann::json& json, const Location& where, int depth) {
  constexpr int kMaxDepth = 64;
  if (depth > kMaxDepth) throw Error(ErrorKind::configuration, where, "it nests too deeply");
  if (json.is_null()) return Value::empty(Value::Type::null, where);
  if (!json.is_structured()) return {json.is_string() ? json.get<std::string>() : json.dump(), where};
  Value value = Value::empty(json.is_array() ? Value::Type::list : Value::Type::map, where);
  for (auto item = json.begin(); item != json.end(); ++item) {
    if (json.is_array()) {
      value.push_back(to_value(*item, where, depth + 1));
    } else {
      value.set(item.key(), to_value(*item, where, depth + 1));
    }
  }
  return value;
}

}  // namespace

Value read_json(std::string_view text, const std::string& file) {
  const Location where{std::make_shared<const std::string>(file)};
  try {
    return to_value(nlohmann::json::parse(text), where, 0);
  } catch (const nlohmann::json::exception& error) {
    throw Error(ErrorKind::configuration, where, error.what());
  }
}

}  // namespace kiln::cann
