#include "cann/package.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "util/sha256.h"
#include "util/text.h"

namespace kiln::cann {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr const char* kImplMode = "high_performance";

/// What the runtime sees of a tensor. The shape [-2] stands for any rank.
json tensor_type(const Operand& operand) {
  json type = {{"shape", {-2}}};
  if (operand.dtype != nullptr)
    type.update({{"dtype", operand.dtype->name}, {"format", operand.format->name}});
  return type;
}

json listed_if_dynamic(const Operand& operand, json description) {
  return operand.param == Operand::Param::dynamic ? json::array({std::move(description)}) : description;
}

json describe_operands(const std::vector<Operand>& operands) {
  constexpr const char* kParams[] = {"required", "optional", "dynamic"};
  json list = json::array();
  for (const Operand& operand : operands) {
    json entry = tensor_type(operand);
    entry.update({{"name", operand.name},
                  {"index", list.size()},
                  {"paramType", kParams[static_cast<int>(operand.param)]},
                  {"format_match_mode", "FormatAgnostic"}});
    list.push_back(listed_if_dynamic(operand, std::move(entry)));
  }
  return list;
}

/// A binary serves every value of an attribute; the vendor's tools still write one of its type.
json placeholder_value(const std::string& type) {
  if (type == "bool") return false;
  if (type == "int") return 0;
  if (type == "float") return 0.0;
  if (type == "str") return "";
  return type == "list_list_int" ? json::array({json::array()}) : json::array();
}

/// The graph engine's key: a digest of this exact text, with and without the implementation mode.
std::string static_key(const Binary& binary) {
  json key = {{"inputs", json::array()}, {"outputs", json::array()}};
  for (const tensor::Attribute& attribute : binary.settings.attributes) {
    const bool is_float = attribute.type.find("float") != std::string::npos;
    key["attrs"].push_back(
        {{"dtype", attribute.type}, {"value", is_float ? json() : placeholder_value(attribute.type)}});
  }
  for (const Operand& input : binary.operands.inputs) {
    const bool is_optional = input.param == Operand::Param::optional;
    key["inputs"].push_back(is_optional ? json() : listed_if_dynamic(input, tensor_type(input)));
  }
  for (const Operand& output : binary.operands.outputs) {
    key["outputs"].push_back(listed_if_dynamic(output, tensor_type(output)));
  }
  key["buildOptions"]["status_check"] = "true";
  const std::string without_mode = util::sha256(key.dump());
  key["buildOptions"]["implMode"] = kImplMode;
  return util::sha256(key.dump()) + "," + without_mode;
}

void copy_fields(const json& from, json& to, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (from.contains(name)) to[name] = from[name];
  }
}

json index_parameters(const json& operands) {
  json list = json::array();
  for (const json& operand : operands) {
    json entry = {{"formatMode", "static_nd_agnostic"}};
    copy_fields(operand.is_array() ? operand.at(0) : operand, entry, {"name", "index", "paramType"});
    list.push_back(operand.is_array() ? json::array({entry}) : entry);
  }
  return list;
}

/// Adds a binary to the entry of its operator in binary_info_config.json. `stem` leads to its two files.
void add_to_summary(json& entry, const json& sidecar, const std::string& stem) {
  const json& support = sidecar.at("supportInfo");
  if (entry.is_null()) {
    entry["dynamicRankSupport"] = true;
    copy_fields(support, entry, {"simplifiedKeyMode", "optionalInputMode", "optionalOutputMode"});
    for (const char* side : {"inputs", "outputs"}) entry["params"][side] = index_parameters(support.at(side));
    for (const json& attribute : support.value("attrs", json::array())) {
      entry["params"]["attrs"].push_back({{"name", attribute.at("name")}});
    }
  }
  const json core_types = {
      {"MIX", 0}, {"AiCore", 1}, {"VectorCore", 2}, {"MIX_AICORE", 3}, {"MIX_VECTOR_CORE", 4}};
  const std::string core_type = sidecar.at("coreType");
  json binary = {{"coreType", core_types.at(core_type)},
                 {"simplifiedKey", support.at("simplifiedKey")},
                 {"binPath", stem + ".o"},
                 {"jsonPath", stem + ".json"}};
  if (core_type == "MIX" && sidecar.value("taskRation", "") == "tilingKey") binary["multiKernelType"] = 1;
  for (const json& other : entry["binaryList"]) {
    const json& keys = binary["simplifiedKey"];
    const json& others = other["simplifiedKey"];
    const auto shared = std::find_first_of(keys.begin(), keys.end(), others.begin(), others.end());
    if (shared == keys.end()) continue;
    throw Error(
        ErrorKind::configuration,
        other["binPath"].get<std::string>() + " and " + stem + ".o both have the key " +
            shared->get<std::string>() +
            ", so the runtime could take either; remove one and its sidecar, if it is from an earlier build");
  }
  entry["binaryList"].push_back(std::move(binary));
}

json operator_entry(const json& sidecar, const std::string& stem) {
  json entry = sidecar.at("supportInfo");
  entry["binInfo"]["jsonFilePath"] = stem + ".json";
  return entry;
}

std::set<fs::path> find_sidecars(const fs::path& soc_folder) {
  std::set<fs::path> files;
  std::error_code ignored;
  for (const fs::directory_entry& folder : fs::directory_iterator(soc_folder, ignored)) {
    for (const fs::directory_entry& file : fs::directory_iterator(folder, ignored)) {
      if (file.path().extension() == ".json") files.insert(file);
    }
  }
  return files;
}

}  // namespace

std::string support_info(const Binary& binary, std::optional<bool> deterministic) {
  json info = {{"inputs", describe_operands(binary.operands.inputs)},
               {"outputs", describe_operands(binary.operands.outputs)}};
  for (const tensor::Attribute& attribute : binary.settings.attributes) {
    info["attrs"].push_back(
        {{"name", attribute.name}, {"dtype", attribute.type}, {"value", placeholder_value(attribute.type)}});
  }
  if (!binary.packaged()) return info.dump();

  info.update({{"implMode", kImplMode},
               {"int64Mode", false},
               {"opMode", "dynamic"},
               {"simplifiedKeyMode", 0},
               {"staticKey", static_key(binary)},
               {"deterministic", !deterministic   ? "ignore"
                                 : *deterministic ? "true"
                                                  : "false"}});
  // Only if this lists oom does the runtime pass the sizes that the wrapper then reads.
  std::set<std::string> debug = binary.settings.debug;
  debug.erase("coverage");
  if (!debug.empty()) info["op_debug_config"] = boost::join(debug, ",");
  for (const bool mode : {false, true}) {
    if (deterministic.value_or(mode) != mode) continue;
    // p=1 is the mode high_performance, and p=0 the default.
    for (const char* impl_mode : {",p=1", ",p=0"}) {
      info["simplifiedKey"].push_back(binary.settings.op_type + (mode ? "/d=1" : "/d=0") + impl_mode +
                                      binary.operands.lookup_key());
    }
  }
  return info.dump();
}

std::map<std::string, std::string> index_package(const std::string& output_folder, const Target& target) {
  const std::string soc_folder = boost::to_lower_copy(target.chip.name);
  std::map<std::string, json> indexes;
  for (const fs::path& file : find_sidecars(fs::path(output_folder) / soc_folder)) {
    const std::string op_file = file.parent_path().filename().string();
    const std::string stem = soc_folder + "/" + op_file + "/" + file.stem().string();
    try {
      const json sidecar = json::parse(std::ifstream(file));
      if (!sidecar.contains("supportInfo")) continue;
      const std::string name = sidecar.at("binFileName");
      const bool relocatable = sidecar.contains("sub_operator_params");
      json& summary = indexes[relocatable ? "relocatable_kernel_info_config" : "binary_info_config"];
      add_to_summary(summary[name.substr(0, name.find('_'))], sidecar, stem);
      if (!relocatable) indexes[op_file]["binList"].push_back(operator_entry(sidecar, stem));
    } catch (const json::exception& error) {
      throw Error(ErrorKind::io, "cannot index " + file.string() + ", which is no sidecar; remove it (" +
                                     error.what() + ")");
    }
  }
  const std::string former_name = boost::to_lower_copy(target.release["former_name"].text());
  const fs::path config = fs::path("config") / (former_name.empty() ? soc_folder : former_name);
  std::map<std::string, std::string> files;
  for (const auto& [name, index] : indexes) files[config / (name + ".json")] = index.dump(2) + "\n";
  return files;
}

}  // namespace kiln::cann
