// A section is a run of records: a 16-bit type, a 16-bit length and the payload. They are written as
// little-endian 16-bit numbers, because the toolkit's own structs for them differ between releases.
#include "cann/generate/metadata.h"

#include <algorithm>

#include "cann/generate/text.h"

namespace kiln::cann {
namespace {

enum SymbolRecord : std::uint16_t {
  kCoreKind = 1,
  kTaskRatio = 3,
  kDeterministic = 13,
  kTilingKey = 14,
  kBlockCount = 15,
};

enum BinaryRecord : std::uint16_t {
  kVersion = 0,
  kDebug = 1,
  kDynamicParameters = 2,
  kOptionalParameters = 3,
};

// The bits of the record kDebug.
constexpr unsigned kPrintf = 1;
constexpr unsigned kAssert = 2;
constexpr unsigned kTimeStamp = 4;
constexpr unsigned kOom = 8;

constexpr std::uint32_t kChosenAtLaunch = 0xffffffff;

using Payload = std::vector<std::uint16_t>;

/// Each of `numbers` as 32 bits.
Payload words(std::initializer_list<std::uint64_t> numbers) {
  Payload halves;
  for (const std::uint64_t number : numbers)
    halves.insert(halves.end(),
                  {static_cast<std::uint16_t>(number), static_cast<std::uint16_t>(number >> 16)});
  return halves;
}

std::string record(std::uint16_t type, const Payload& payload, const char* meaning) {
  std::string line = "    " + std::to_string(type) + ", " + std::to_string(2 * payload.size()) + ",";
  for (const std::uint16_t half : payload) line += " " + std::to_string(half) + ",";
  return line + "  // " + meaning + "\n";
}

std::string section(const std::string& name, const std::string& variable, const std::string& records) {
  // With a larger alignment the linker could pad between records.
  return fill(
      "__attribute__((used, aligned(4), section(\"${name}\")))\n"
      "static const uint16_t ${variable}[] = {\n${records}};\n",
      {{"name", name}, {"variable", variable}, {"records", records}});
}

}  // namespace

std::string symbol_metadata(const WrapperSpec& spec, const EntrySymbol& symbol) {
  if (symbol.core_kind == 0) return "";
  std::string records = record(kCoreKind, words({symbol.core_kind}), "kind of core");
  if (symbol.ratio) {
    records += record(kTaskRatio, {symbol.ratio->cube, symbol.ratio->vector}, "cube and vector cores");
  }
  if (spec.extended_metadata) {
    records += record(kDeterministic, words({spec.deterministic}), "deterministic");
    records += record(kBlockCount, words({kChosenAtLaunch}), "blocks");
    records += record(kTilingKey, words({0, symbol.key, symbol.key >> 32}), "tiling key");
  }
  return section(".ascend.meta." + checked_identifier(symbol.name, "kernel symbol"),
                 "kiln_meta_" + symbol.name, records);
}

std::string binary_metadata(const WrapperSpec& spec) {
  if (!spec.extended_metadata) return "";
  const bool has_lists = std::any_of(
      spec.parameters.begin(), spec.parameters.end(),
      [](const auto& parameter) { return parameter.role == WrapperParameter::Role::operand_list; });
  const DumpBuffer& dump = spec.dump;
  const unsigned options = (dump.prints ? kPrintf : 0U) | (dump.asserts ? kAssert : 0U) |
                           (dump.has_time_stamps ? kTimeStamp : 0U) | (spec.oom_checks ? kOom : 0U);
  std::string records = record(kVersion, words({1}), "version");
  records += record(kDebug, words({dump.bytes, options}), "debug buffer and options");
  records += record(kDynamicParameters, spec.short_list_record ? Payload{has_lists} : Payload{0, has_lists},
                    "tensor lists");
  records += record(kOptionalParameters, {spec.input_placeholders, spec.output_placeholders}, "placeholders");
  return section(".ascend.meta", "kiln_binary_meta", records);
}

}  // namespace kiln::cann
