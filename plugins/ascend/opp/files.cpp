#include "ascend/opp/files.h"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "util/bytes.h"
#include "util/text.h"

namespace kiln::opp {
namespace {

using nlohmann::json;

Value value_of(const json& node, const Location& where) {
  if (node.is_null()) return Value::empty(Value::Type::null, where);
  if (node.is_primitive()) return {node.is_string() ? node.get<std::string>() : node.dump(), where};
  Value value = Value::empty(node.is_array() ? Value::Type::list : Value::Type::map, where);
  for (auto item = node.begin(); item != node.end(); ++item) {
    if (node.is_array()) {
      value.push_back(value_of(*item, where));
    } else {
      value.set(item.key(), value_of(*item, where), where);
    }
  }
  return value;
}

std::vector<std::string> vendors_by_priority(const fs::path& config) {
  std::ifstream lines(config);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t key = line.find("load_priority");
    const std::size_t equals = line.find('=');
    if (key < equals && equals != std::string::npos && key < line.find('#'))
      return util::split(line.substr(equals + 1), ',');
  }
  return {};
}

}  // namespace

Value parse_json(std::string_view text, const std::string& file, const std::optional<std::string>& only) {
  constexpr int kDeepest = 64;
  const Location where{std::make_shared<const std::string>(file)};
  const auto keeps = [&](int depth, json::parse_event_t event, const json& parsed) {
    if (depth > kDeepest) throw Error(ErrorKind::configuration, where, "bad JSON: it is nested too deeply");
    return !only || depth != 1 || event != json::parse_event_t::key || parsed == *only;
  };
  try {
    return value_of(json::parse(text, keeps), where);
  } catch (const json::exception& error) {
    throw Error(ErrorKind::configuration, where, std::string("bad JSON: ") + error.what());
  }
}

Value read_json(const fs::path& file, const std::optional<std::string>& only) {
  constexpr std::uintmax_t kLargest = 256 << 20;
  return parse_json(util::read_file(file, kLargest), file, only);
}

std::string text_of(const Value& value) {
  return value ? value.text() : "";
}

fs::path sidecar_of(fs::path binary) {
  return binary.replace_extension(".json");
}

Value read_sidecar(const fs::path& binary) {
  return read_json(sidecar_of(binary));
}

bool has_placeholders(const Value& sidecar, std::string_view side) {
  return text_of(sidecar[side == "inputs" ? "optionalInputMode" : "optionalOutputMode"]) == "gen_placeholder";
}

std::vector<fs::path> files_below(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code ignored;
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied, ignored)) {
    if (fs::is_regular_file(entry.symlink_status(ignored))) files.push_back(entry);
  }
  std::sort(files.begin(), files.end());
  return files;
}

std::vector<fs::path> kernel_folders(const Environment& environment) {
  const std::vector<std::string> custom = util::split(environment["ASCEND_CUSTOM_OPP_PATH"], ':');
  std::vector<fs::path> folders(custom.begin(), custom.end());
  if (const fs::path root = environment["ASCEND_OPP_PATH"]; !root.empty()) {
    for (const std::string& vendor : vendors_by_priority(root / "vendors/config.ini"))
      folders.push_back(root / "vendors" / vendor);
    folders.push_back(root / "built-in");
  }
  for (fs::path& folder : folders) folder = fs::absolute(folder / "op_impl/ai_core/tbe/kernel");
  return folders;
}

}  // namespace kiln::opp
