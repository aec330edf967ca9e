#include "cann/settings.h"

#include <algorithm>
#include <filesystem>
#include <limits>

#include "tensor/operands.h"
#include "util/text.h"

namespace kiln::cann {
namespace {

std::string one_of(const Value& word, const std::vector<std::string_view>& choices) {
  return std::string(choices[word.choice(choices)]);
}

std::int64_t read_count(const Value& value) {
  if (value.number() > std::numeric_limits<std::int64_t>::max())
    value.fail("'" + value.key() + "' is too large");
  return static_cast<std::int64_t>(value.number());
}

const Value& scalar(const Value& value) {
  value.text();
  return value;
}

DeclaredKey read_key(const Value& entry) {
  if (entry.type() != Value::Type::map) return {entry.number()};
  entry.expect_keys({"key", "kernel_type", "tiling_struct", "deterministic"});
  DeclaredKey key{entry.at("key").number()};
  if (entry["kernel_type"]) key.kernel_type = scalar(entry["kernel_type"]);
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

void read_attributes(const Value& list, Settings& settings) {
  for (const Value& entry : list.items()) {
    entry.expect_keys({"name", "type"});
    settings.attributes.push_back({read_identifier(entry.at("name")),
                                   one_of(entry.at("type"), {"bool", "int", "float", "str", "list_bool",
                                                             "list_int", "list_float", "list_list_int"})});
  }
}

void read_groups(const Value& list, Settings& settings) {
  for (const Value& name : list.items()) settings.hccl_groups.push_back(read_identifier(name));
}

void read_static_shape(const Value& fields, Settings& settings) {
  fields.expect_keys({"tiling_key", "tiling_data", "block_dim", "workspace_size"});
  fields.at("tiling_key").number();
  StaticShape shape{fields["tiling_key"], scalar(fields.at("tiling_data"))};
  if (fields["block_dim"]) shape.block_dim = read_count(fields["block_dim"]);
  if (fields["workspace_size"]) shape.workspace_size = read_count(fields["workspace_size"]);
  settings.static_shape = std::move(shape);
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
    settings.debug.insert(one_of(
        word, {"ccec_g", "ccec_O0", "oom", "dump_cce", "sanitizer", "dump_bin", "dump_loc", "check_flag"}));
  }
}

void read_headers(const Value& list, Settings& settings) {
  list.texts();
  settings.tiling_header = list;
}

struct Reader {
  const char* key;
  void (*read)(const Value& value, Settings& settings);
};

constexpr Reader kReaders[] = {
    {"tiling_keys", read_keys},
    {"kernel_type", [](const Value& v, Settings& s) { s.kernel_type = scalar(v); }},
    {"inputs", [](const Value& v, Settings&) { check_operands(v); }},
    {"outputs", [](const Value& v, Settings&) { check_operands(v); }},
    {"attrs", read_attributes},
    {"hccl_groups", read_groups},
    {"op_type", [](const Value& v, Settings& s) { s.op_type = read_identifier(v); }},
    {"op_file", [](const Value& v, Settings& s) { s.op_file = read_identifier(v); }},
    {"deterministic", [](const Value& v, Settings& s) { s.deterministic = v.boolean(); }},
    {"tiling_header", read_headers},
    {"tiling_library", [](const Value& v, Settings& s) { s.tiling_library = scalar(v); }},
    {"static_shape", read_static_shape},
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

Settings::Settings(const Unit& unit, const Environment& environment)
    : op_type(unit.name), op_file(unit.entry) {
  const std::string extension = std::filesystem::path(unit.source.name).extension().string();
  if (same_key(extension, ".asc")) language = Language::asc;
  if (same_key(extension, ".aicpu")) language = Language::aicpu;
  for (const Reader& reader : kReaders) {
    if (const Value& value = unit.settings[reader.key]) reader.read(value, *this);
  }
  if (environment["ASCENDC_COV"] == "1") debug.insert("coverage");
  const auto is_pseudo_option = [](const Arg& option) { return option.text == "-sanitizer"; };
  sanitizer = unit.sanitizer || debugs("sanitizer") ||
              std::any_of(unit.options.begin(), unit.options.end(), is_pseudo_option);
}

std::vector<ToolchainPlugin::Setting> declare_settings(const std::set<std::string>& only) {
  std::vector<ToolchainPlugin::Setting> declared;
  for (const Reader& reader : kReaders) {
    if (!only.empty() && only.count(reader.key) == 0) continue;
    declared.push_back({reader.key, [read = reader.read](const Value& value) {
                          Settings unused;
                          if (value) read(value, unused);
                        }});
  }
  return declared;
}

}  // namespace kiln::cann
