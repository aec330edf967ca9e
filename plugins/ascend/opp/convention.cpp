#include "ascend/opp/convention.h"

#include <algorithm>

#include "tensor/elements.h"
#include "util/text.h"

namespace kiln::opp {
namespace {

using Passing = OperatorConvention::Passing;

CallingConvention convention_in(const Value& sidecar, const fs::path& binary, std::uint64_t tiling_key,
                                const Value& chip) {
  constexpr std::size_t kOverflowStatusSize = 512;
  CallingConvention convention{sidecar.at("kernelName").text()};
  // Only a static shape has no list of keys.
  convention.passes_tiling = static_cast<bool>(sidecar["kernelList"]);
  if (convention.passes_tiling) {
    std::vector<std::string_view> names;
    for (const Value& kernel : sidecar["kernelList"].items())
      names.emplace_back(kernel.at("kernelName").text());
    convention.entry += "_" + std::to_string(tiling_key);
    if (std::find(names.begin(), names.end(), convention.entry) == names.end()) {
      throw Error(ErrorKind::configuration, "the tiling key " + std::to_string(tiling_key) +
                                                " is not among the kernels of " + binary.filename().string() +
                                                suggest("", names));
    }
  }
  const std::string magic = text_of(sidecar["magic"]);
  if (magic == "RT_DEV_BINARY_MAGIC_ELF_AIVEC") convention.kind = BinaryKind::vector_kernel;
  if (magic == "RT_DEV_BINARY_MAGIC_ELF_AICUBE") convention.kind = BinaryKind::cube_kernel;
  convention.sync_address_first = chip.at("ffts").boolean() && text_of(sidecar["coreType"]) == "MIX";
  convention.passes_absent_operands = has_placeholders(sidecar, "inputs");
  convention.status_size = chip.at("overflow_status").boolean() ? kOverflowStatusSize : 0;
  return convention;
}

/// A sidecar that does not describe its operands is of a binary that was compiled for this call.
Passing passing_of(const Tensor& operand, const char* side, std::size_t index, const Value& sidecar) {
  const Value& support = sidecar["supportInfo"];
  const Value* built = support[side] ? &support[side].items()[index] : nullptr;
  const auto refuse = [&](const std::string& reason) {
    sidecar.fail("item " + std::to_string(index) + " of the " + side + " " + reason);
  };
  if (built != nullptr ? built->type() == Value::Type::list : operand.is_list()) {
    if (operand.dtype.empty()) refuse("is a list, which cannot be left out");
    const Value& mode =
        sidecar["dynamicParamMode"] ? sidecar["dynamicParamMode"] : support["dynamicParamMode"];
    if (mode && mode.choice({"unfolded", "folded_with_desc"}) == 1) return Passing::descriptor;
    if (built != nullptr && built->items().size() != operand.count())
      refuse("must be a list of length " + std::to_string(built->items().size()));
    return Passing::addresses;
  }
  const bool is_built_in = built != nullptr ? static_cast<bool>((*built)["dtype"]) : !operand.dtype.empty();
  if (is_built_in || has_placeholders(sidecar, side)) return Passing::address;
  if (!operand.dtype.empty()) refuse("is given, but the binary was built without it");
  return Passing::nothing;
}

/// `parameters` has a slot for each operand and the workspace.
void add_initial_values(OperatorConvention& convention, const Value& parameters, const Operator& op,
                        const Value& chip) {
  const Value::Range slots = parameters.items();
  for (std::size_t index = 0; index < slots.size(); ++index) {
    const Value& slot = slots[index];
    if (slot.type() != Value::Type::map || !slot["init_value"]) continue;
    if (index < op.inputs.size() || index >= convention.operands.size())
      slot.fail("parameter " + std::to_string(index) +
                " has an initial value, which only an output can have");
    const tensor::TensorTypes types(chip);
    const Value output =
        Value::map({{"name", "y"}, {"dtype", slot.at("dtype")}, {"init_value", slot["init_value"]}});
    const auto initial = tensor::read_operands({}, output, types).at(0).outputs.at(0).init_value;
    if (initial) convention.operands[index].initial_value = tensor::element_bytes(*initial);
  }
}

bool lists_word(const Value& words, std::initializer_list<std::string_view> wanted) {
  for (const Value& item : words.items()) {
    for (const std::string& word : util::split(item.text(), ',')) {
      if (std::any_of(wanted.begin(), wanted.end(),
                      [&](std::string_view one) { return same_key(one, word); }))
        return true;
    }
  }
  return false;
}

/// A binary whose keys differ in type describes each by itself.
Value launch_attributes_in(const Value& sidecar, const std::string& entry, const Value& chip) {
  Value attributes;
  if (sidecar["schedule_mode"]) attributes.set("schedule_mode", sidecar["schedule_mode"]);
  if (sidecar["localMemorySize"]) attributes.set("local_memory_size", sidecar["localMemorySize"]);
  if (!chip["extra_vector_cores"] || !chip["extra_vector_cores"].boolean()) return attributes;
  std::string type = text_of(sidecar["coreType"]);
  std::string ratio = text_of(sidecar["taskRation"]);
  for (const Value& kernel : sidecar["kernelList"].items()) {
    if (kernel.at("kernelName").text() != entry || !kernel["kernelType"]) continue;
    type = kernel["kernelType"].text();
    ratio = text_of(kernel["taskRation"]);
  }
  if (!ratio.empty() && ratio != "1:1") return attributes;
  if (type == "MIX_AICORE") attributes.set("vector_cores", "own_blocks");
  if (type == "MIX_VECTOR_CORE" || type == "MIX_AIV") attributes.set("vector_cores", "shared_blocks");
  return attributes;
}

}  // namespace

CallingConvention read_convention(const fs::path& binary, std::uint64_t tiling_key, const Profile& profile) {
  return convention_in(read_sidecar(binary), binary, tiling_key, profile.values());
}

OperatorConvention read_operator_convention(const PrebuiltQuery& query, const fs::path& binary,
                                            std::uint64_t tiling_key, const Profile& profile) {
  const Value sidecar = read_sidecar(binary);
  const Value& support = sidecar["supportInfo"];
  const Operator& op = query.op;
  OperatorConvention convention{convention_in(sidecar, binary, tiling_key, profile.values())};
  for (const auto& [side, operands] : {std::pair("inputs", &op.inputs), std::pair("outputs", &op.outputs)}) {
    if (support[side] && support[side].items().size() != operands->size()) {
      sidecar.fail("the binary has " + std::to_string(support[side].items().size()) + " " + side + ", not " +
                   std::to_string(operands->size()));
    }
    for (std::size_t index = 0; index < operands->size(); ++index)
      convention.operands.push_back({passing_of((*operands)[index], side, index, sidecar)});
  }
  add_initial_values(convention, sidecar["parameters"], op, profile.values());
  if (lists_word(sidecar["debugOptions"], {"printf", "assert", "timestamp"}) && sidecar["debugBufSize"])
    convention.debug_buffer_size = sidecar["debugBufSize"].number();
  convention.takes_buffer_sizes =
      lists_word(support["op_debug_config"], {"oom"}) || lists_word(query.kernel["debug"], {"oom"});
  convention.launch_attributes = launch_attributes_in(sidecar, convention.entry, profile.values());
  return convention;
}

}  // namespace kiln::opp
