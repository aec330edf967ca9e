// A section is a run of records: a 16-bit type, a 16-bit length and the payload. They are written as
// little-endian words, because the toolkit's own structs for them differ between releases.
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

constexpr std::uint32_t kChosenAtLaunch = 0xffffffff;
constexpr std::uint32_t kOomDebugBit = 8;

std::uint32_t halves(std::uint32_t low, std::uint32_t high) {
  return low | high << 16;
}

std::string record(std::uint16_t type, std::initializer_list<std::uint32_t> payload, const char* meaning) {
  std::string line = "    " + std::to_string(type) + " | " + std::to_string(4 * payload.size()) + " << 16,";
  for (const std::uint32_t word : payload) line += " " + std::to_string(word) + "u,";
  return line + "  // " + meaning + "\n";
}

std::string section(const std::string& name, const std::string& variable, const std::string& records) {
  // With a larger alignment the linker could pad between records.
  return fill(
      "__attribute__((used, aligned(4), section(\"${name}\")))\n"
      "static const uint32_t ${variable}[] = {\n${records}};\n",
      {{"name", name}, {"variable", variable}, {"records", records}});
}

}  // namespace

std::string symbol_metadata(const WrapperSpec& spec, const EntrySymbol& symbol) {
  if (symbol.core_kind == 0) return "";
  std::string records = record(kCoreKind, {symbol.core_kind}, "kind of core");
  if (symbol.ratio) {
    records +=
        record(kTaskRatio, {halves(symbol.ratio->cube, symbol.ratio->vector)}, "cube and vector cores");
  }
  if (spec.extended_metadata) {
    const auto low = static_cast<std::uint32_t>(symbol.key);
    const auto high = static_cast<std::uint32_t>(symbol.key >> 32);
    records += record(kDeterministic, {spec.deterministic}, "deterministic");
    records += record(kBlockCount, {kChosenAtLaunch}, "blocks");
    records += record(kTilingKey, {0, low, high}, "tiling key");
  }
  return section(".ascend.meta." + checked_identifier(symbol.name, "kernel symbol"),
                 "kiln_meta_" + symbol.name, records);
}

std::string binary_metadata(const WrapperSpec& spec) {
  if (!spec.extended_metadata) return "";
  const bool has_lists = std::any_of(
      spec.parameters.begin(), spec.parameters.end(),
      [](const auto& parameter) { return parameter.role == WrapperParameter::Role::operand_list; });
  return section(".ascend.meta", "kiln_binary_meta",
                 record(kVersion, {1}, "version") +
                     record(kDebug, {0, spec.oom_checks ? kOomDebugBit : 0}, "debug buffer and options") +
                     record(kDynamicParameters, {halves(0, has_lists)}, "tensor lists") +
                     record(kOptionalParameters, {halves(spec.input_placeholders, spec.output_placeholders)},
                            "placeholders"));
}

}  // namespace kiln::cann
