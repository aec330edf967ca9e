#include "ascend/opc/tiling_registry.h"

#include "python_programs.h"

namespace kiln::opc {
namespace {

/// The registry writes some numbers as strings.
std::uint64_t number_of(const json& value) {
  return value.is_string() ? Value(value.get<std::string>()).number() : value.get<std::uint64_t>();
}

cann::HostTilingStruct struct_of(const json& layout) {
  enum class Kind { scalar, array, nested };
  cann::HostTilingStruct definition{layout.at("class_name")};
  definition.is_padded = true;
  for (const json& listed : layout.at("fields")) {
    const auto kind = static_cast<Kind>(number_of(listed.at("classType")));
    if (kind > Kind::nested) leave_to_vendor("kiln does not know the tiling field " + listed.dump());
    cann::HostTilingField& field = definition.fields.emplace_back();
    field.is_struct = kind == Kind::nested;
    field.type = listed.at(field.is_struct ? "structType" : "dtype");
    field.name = listed.at("name");
    if (kind == Kind::array) field.length = number_of(listed.at("arrSize"));
  }
  return definition;
}

cann::HostTiling host_tiling_of(const json& answer, const std::vector<cann::TilingKey>& keys) {
  if (answer.contains("refused")) leave_to_vendor(answer["refused"]);
  cann::HostTiling host;
  for (const json& layout : answer.at("structs")) host.structs.push_back(struct_of(layout));
  if (host.structs.empty()) return host;
  host.default_struct = answer.at("default").at("class_name");
  host.reported_size = number_of(answer["default"].at("data_size"));
  for (const cann::TilingKey& key : keys) {
    const json layout = answer.at("keys").value(std::to_string(key.value), json());
    if (layout.is_null()) continue;
    const std::string name = layout.at("class_name");
    host.reported_size = std::max(host.reported_size, number_of(layout.at("data_size")));
    if (host.key_structs.emplace(key.leader.value_or(key.value), name).first->second != name)
      leave_to_vendor("the key " + std::to_string(key.value) + " has another tiling struct than its group");
  }
  return host;
}

}  // namespace

void ask_for_host_tiling(Steps& steps, const Context& context, const std::string& op_type,
                         const std::string& entry, const std::vector<cann::TilingKey>& keys,
                         cann::ScriptCall::WithHostTiling next) {
  json request = {{"op_type", op_type}, {"entry", entry}};
  for (const cann::TilingKey& key : keys) request["keys"].push_back(std::to_string(key.value));
  const PythonJob job{"registry",
                      kAskRegistry,
                      std::move(request),
                      {context.line.script},
                      {"ASCEND_CUSTOM_OPP_PATH", "ASCEND_OPP_PATH"}};
  steps.then({job.add_to(steps, context.target.environment)},
             [keys, next = std::move(next)](Steps& later, const std::vector<std::string>& contents) {
               next(later, host_tiling_of(json::parse(contents[0]), keys));
             });
}

}  // namespace kiln::opc
