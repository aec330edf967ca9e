// Stands in for the vendor's libregister.so, with the two functions that its driver calls and the checks that
// their source makes, and for the one function of libruntime.so that the driver calls. The first library to
// register a type keeps it.

#include <dlfcn.h>

#include <cstdint>
#include <cstring>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <string>

namespace {

using nlohmann::json;
using TilingFunction = void(const json& call, json& run_info);

std::map<std::string, TilingFunction*> functions;
std::string journal;
std::string last_call;
json overrides = json::object();

void check_attributes(const json& attributes) {
  const std::set<std::string> types = {"bool",       "float",    "int",      "str",          "list_bool",
                                       "list_float", "list_int", "list_str", "list_list_int"};
  for (const json& attribute : attributes) {
    if (!attribute.contains("name") || !attribute.contains("value") ||
        types.count(attribute.at("dtype")) == 0)
      throw std::runtime_error("bad attribute " + attribute.dump());
  }
}

}  // namespace

extern "C" {

const char* standin_journal() {
  return journal.c_str();
}
const char* standin_last_call() {
  return last_call.c_str();
}
/// Fields that replace those of each later result.
void standin_override(const char* fields) {
  overrides = json::parse(fields);
}

int rtSetSocVersion(const char* name) {
  return journal += std::string("chip ") + name + "\n", 0;
}

std::uint32_t TbeLoadSoAndSaveToRegistry(const char* path) {
  journal += std::string("register ") + path + "\n";
  void* function = ::dlsym(::dlopen(path, RTLD_NOW), "standin_tile_times");
  if (function != nullptr) functions.emplace("Times", reinterpret_cast<TilingFunction*>(function));
  return 0;
}

const char* DoOpTilingForCompile(const char* type, const char* compile_info, const char* /*hash*/,
                                 const char* inputs, const char* outputs, const char* attributes,
                                 char* run_info, std::size_t room, std::uint64_t* /*times*/,
                                 const char* extra) {
  thread_local std::string status;
  try {
    const json call = {{"compile_info", json::parse(compile_info)},
                       {"inputs", json::parse(inputs)},
                       {"outputs", json::parse(outputs)},
                       {"attrs", json::parse(attributes)},
                       {"extra", json::parse(extra)}};
    last_call = call.dump();
    check_attributes(call["attrs"]);
    if (!call["extra"].at("deterministic").is_number_integer())
      throw std::runtime_error("bad extra information");
    if (functions.count(type) == 0) throw std::runtime_error(std::string("no function for ") + type);
    json result = {
        {"clear_atomic", true}, {"tiling_cond", 0}, {"schedule_mode", 0}, {"local_memory_size", 0}};
    functions[type](call, result);
    result.update(overrides);
    const std::string text = result.dump();
    if (text.size() >= room) throw std::runtime_error("no room for the result");
    std::memcpy(run_info, text.c_str(), text.size() + 1);
    status = R"({"ret_code": 0})";
  } catch (const std::exception& error) {
    const json message = {{"errorcode", "E19999"}, {"type", 2}, {"errormsg", error.what()}};
    status = json{{"ret_code", 1}, {"error_messages", json::array({message})}}.dump();
  }
  return status.c_str();
}
}
