#include "cann/settings.h"

#include <algorithm>
#include <filesystem>

#include "cann/header_map.h"
#include "util/text.h"

namespace kiln::cann {
namespace {

DeclaredKey read_key(const Value& entry) {
  if (entry.type() != Value::Type::map) return {entry.number()};
  entry.expect_keys({"key", "kernel_type", "tiling_struct", "deterministic"});
  DeclaredKey key{entry.at("key").number()};
  if (entry["kernel_type"]) key.kernel_type = tensor::scalar(entry["kernel_type"]);
  if (entry["tiling_struct"]) key.tiling_struct = entry["tiling_struct"].text();
  if (entry["deterministic"]) key.deterministic = entry["deterministic"].boolean();
  return key;
}

void read_keys(const Value& list, Settings& settings) {
  if (list.items().size() > kMaxVariants)
    list.fail("more than " + std::to_string(kMaxVariants) + " tiling keys");
  std::set<std::uint64_t> seen;
  for (const Value& entry : list.items()) {
    const std::uint64_t key = settings.keys.emplace_back(read_key(entry)).value;
    if (!seen.insert(key).second) entry.fail("the tiling key " + std::to_string(key) + " is listed twice");
  }
}

void read_groups(const Value& list, Settings& settings) {
  for (const Value& name : list.items()) settings.hccl_groups.push_back(util::read_identifier(name));
}

void read_alignment(const Value& value, Settings& settings) {
  constexpr std::uint64_t kLargest = 1U << 28U;  // What ELF compilers accept.
  const std::uint64_t bytes = value.number();
  if ((bytes & (bytes - 1)) != 0 || bytes > kLargest) {
    value.fail("func_align must be 0 or a power of two up to 2^28, not " + value.text());
  }
  settings.func_align = static_cast<std::uint32_t>(bytes);
}

void read_debug(const Value& list, Settings& settings) {
  for (const Value& word : list.items()) {
    settings.debug.insert(tensor::one_of(
        word, {"ccec_g", "ccec_O0", "oom", "dump_cce", "sanitizer", "dump_bin", "dump_loc", "check_flag"}));
  }
}

void read_headers(const Value& list, Settings& settings) {
  list.texts();
  settings.tiling_header = list;
}

void read_header_map(const Value& map, Settings& settings) {
  HeaderMap::check(map);
  settings.header_map = map;
}

constexpr tensor::KeyReader<Settings> kReaders[] = {
    {"tiling_keys", read_keys},
    {"hccl_groups", read_groups},
    {"op_file", [](const Value& v, Settings& s) { s.op_file = util::read_identifier(v); }},
    {"tiling_header", read_headers},
    {"header_map", read_header_map},
    {"tiling_library", [](const Value& v, Settings& s) { s.tiling_library = tensor::scalar(v); }},
    {"relocatable", [](const Value& v, Settings& s) { s.relocatable = v.boolean(); }},
    {"func_align", read_alignment},
    {"debug", read_debug},
    {"debug_level",
     [](const Value& v, Settings& s) {
       s.debug_level = v.choice({"0", "1", "2", "3", "4"});
     }},
    {"language",
     [](const Value& v, Settings& s) {
       s.language = static_cast<Language>(v.choice({"ascendc", "asc", "aicpu"}));
     }},
};

}  // namespace

Settings::Settings(const Unit& unit, const Environment& environment) : op_file(unit.entry) {
  read_operator_settings(unit, *this);
  const std::string extension = std::filesystem::path(unit.source.name).extension().string();
  if (same_key(extension, ".asc")) language = Language::asc;
  if (same_key(extension, ".aicpu")) language = Language::aicpu;
  for (const auto& reader : kReaders) {
    if (const Value& value = unit.settings[reader.key]) reader.read(value, *this);
  }
  if (environment["ASCENDC_COV"] == "1") debug.insert("coverage");
  const auto is_pseudo_option = [](const Arg& option) { return option.text == "-sanitizer"; };
  sanitizer = unit.sanitizer || debugs("sanitizer") ||
              std::any_of(unit.options.begin(), unit.options.end(), is_pseudo_option);
}

std::vector<ToolchainPlugin::Setting> declare_settings(const std::set<std::string>& only) {
  std::vector<ToolchainPlugin::Setting> declared = tensor::declare_operator_settings();
  for (const auto& reader : kReaders) declared.push_back(reader.declaration());
  const auto is_unwanted = [&](const auto& setting) {
    return !only.empty() && only.count(setting.name) == 0;
  };
  declared.erase(std::remove_if(declared.begin(), declared.end(), is_unwanted), declared.end());
  return declared;
}

}  // namespace kiln::cann
