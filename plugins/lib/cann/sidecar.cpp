#include "cann/sidecar.h"

#include <nlohmann/json.hpp>

#include "cann/elf_file.h"
#include "cann/generate/tiling_header.h"
#include "cann/package.h"
#include "util/bytes.h"
#include "util/sha256.h"
#include "util/text.h"

namespace kiln::cann {
namespace {

using nlohmann::json;

const char* word_for(bool value) {
  return value ? "true" : "false";
}

/// Nothing if the key's result does not depend on the mode.
std::optional<bool> is_deterministic(const Binary& binary, const Description& description,
                                     const Variant& variant) {
  if (variant.key.deterministic || !description.marked_deterministic) return variant.key.deterministic;
  return binary.settings.deterministic;
}

void add_cores(json& sidecar, const Chip& chip, const KernelType& whole) {
  sidecar["coreType"] = whole.core_type;
  sidecar["magic"] = "RT_DEV_BINARY_MAGIC_" + whole.magic;
  if (!whole.unit.empty()) sidecar["core_type"] = whole.unit;
  if (chip.has("intercore_sync")) sidecar["intercoreSync"] = whole.mixed ? 1 : 0;
  if (chip.split_cores() && whole.mixed) sidecar["taskRation"] = whole.ratio();
}

void add_kernel_list(json& sidecar, const Binary& binary, const Description& description) {
  const Chip& chip = binary.target.chip;
  const bool describes_each_key =
      description.variants.typed && description.variants.whole_type(chip).unit.empty();
  if (describes_each_key) sidecar["taskRation"] = "tilingKey";
  for (const Variant& variant : description.variants.all) {
    json entry = {{"kernelName", binary.name + "_" + std::to_string(variant.key.value)}};
    if (describes_each_key) {
      entry["tilingKey"] = variant.key.value;
      entry["taskRation"] = variant.type->ratio();
      entry["kernelType"] = chip.split_cores() ? "MIX_AIC" : variant.type->core_type;
      if (chip.split_cores()) entry["crossCoreSync"] = variant.type->mixed ? 1 : 0;
    }
    if (const auto mode = is_deterministic(binary, description, variant))
      entry["deterministic"] = word_for(*mode);
    sidecar["kernelList"].push_back(std::move(entry));
  }
  sidecar["compileInfo"] = json::object();
}

/// What the vendor's super-kernel compiler reads of its parts.
void add_super_kernel_part(json& sidecar, const Binary& binary, const Description& description) {
  const Chip& chip = binary.target.chip;
  json names;
  for (const Variant& variant : description.variants.all) {
    json& entry = names[std::to_string(variant.key.value)];
    entry["kernel_type"] = "KERNEL_TYPE_" + variant.type->name;
    for (const Core core : variant.type->cores) {
      entry[variant.type->mixed ? chip.archs.at(core) : "AiCore"] = symbol_name(binary, variant, core);
    }
  }
  const KernelType& whole = description.variants.whole_type(chip);
  sidecar["sub_operator_op_type"] = binary.settings.op_type;
  sidecar["sub_operator_params"] = description.launch_parameters;
  sidecar["sub_operator_kernel_type"] = "KERNEL_TYPE_" + (whole.mixed ? "MIX_AIC_1_2" : whole.name);
  // For a probed kernel, the vendor's driver leaves it empty.
  if (binary.script && !description.variants.typed) sidecar["sub_operator_kernel_type"] = "";
  sidecar["sub_operator_kernel_name"]["dynamic_func_names"] = std::move(names);
  sidecar["sub_operator_early_start_set_flag"] = false;
  sidecar["sub_operator_early_start_wait_flag"] = false;
  sidecar["sub_operator_call_dcci_before_kernel_start"] = true;
  sidecar["sub_operator_call_dcci_after_kernel_end"] = true;
  sidecar["sub_operator_call_dcci_disable_on_kernel"] = false;
  sidecar["sub_op_with_sync_all"] = description.uses_hard_sync;
  sidecar["feature_list"] = json::object();
}

/// The runtime finds an operand's entry by its place among all that the operator declares.
void add_init_values(json& parameters, const Operands& operands) {
  for (std::size_t index = 0; index < operands.outputs.size(); ++index) {
    const std::optional<tensor::InitValue>& initial = operands.outputs[index].init_value;
    if (!initial) continue;
    parameters[operands.inputs.size() + index] = {
        {"dtype", initial->dtype->name},
        {"init_value", std::visit([](auto number) { return json(number); }, initial->number)}};
  }
}

void add_operands(json& sidecar, const Binary& binary, const Description& description) {
  add_init_values(sidecar["parameters"], binary.operands);
  if (any_is(binary.operands.all(), Operand::Param::dynamic))
    sidecar["dynamicParamMode"] = "folded_with_desc";
  if (binary.packaged()) {
    sidecar["filePath"] = boost::to_lower_copy(binary.target.chip.name) + "/" +
                          binary.output_name(description.file_suffix + ".json");
    if (!binary.operands.inputs.empty()) sidecar["optionalInputMode"] = "gen_placeholder";
    if (!binary.operands.outputs.empty()) sidecar["optionalOutputMode"] = "gen_placeholder";
  }
  if (!binary.packaged() && !binary.has_siblings) return;

  std::optional<bool> mode;
  for (const Variant& variant : description.variants.all) {
    const auto own = is_deterministic(binary, description, variant);
    if (own) mode = mode.value_or(true) && *own;
  }
  if (!mode) mode = binary.only_mode;
  json& support = sidecar["supportInfo"] = json::parse(support_info(binary, mode));
  for (const char* name : {"dynamicParamMode", "optionalInputMode", "optionalOutputMode"}) {
    if (sidecar.contains(name)) support[name] = sidecar[name];
  }
}

void add_dump_buffer(json& sidecar, const DumpBuffer& dump) {
  if (dump.bytes == 0) return;
  std::vector<std::string> options;
  if (dump.prints) options.emplace_back("printf");
  if (dump.asserts) options.emplace_back("assert");
  if (dump.has_time_stamps) options.emplace_back("timestamp");
  sidecar["debugOptions"] = boost::join(options, ",");
  sidecar["debugBufSize"] = dump.bytes;
}

bool is_kept_out_of_super_kernels(const Binary& binary) {
  const Value::Range types = binary.target.chip.values["not_in_super_kernels"].items();
  return std::any_of(types.begin(), types.end(),
                     [&](const Value& type) { return type.text() == binary.settings.op_type; });
}

/// All but what must be read from the binary.
json outline(const Binary& binary, const Description& description) {
  const std::optional<tensor::StaticShape>& shape = binary.settings.static_shape;
  json sidecar = {{"binFileName", binary.name + description.file_suffix},
                  {"binFileSuffix", ".o"},
                  {"kernelName", description.kernel_name.empty() ? binary.name : description.kernel_name},
                  {"blockDim", shape ? shape->block_dim : -1},
                  {"memoryStamping", json::array()},
                  {"opParaSize", 0}};
  if (binary.packaged() && binary.target.chip.has("overflow_workspace")) {
    sidecar["globalworkspace_spec_workspace"] = {{"size", 32}, {"type", 0}};
  }
  sidecar["parameters"] = json::array_t(description.entry_parameters);
  add_cores(sidecar, binary.target.chip, description.variants.whole_type(binary.target.chip));
  if (!description.is_ascendc) return sidecar;

  const std::int64_t workspace = shape ? shape->workspace_size : -1;
  if (workspace != 0 || !binary.target.release.has("omits_empty_workspace"))
    sidecar["workspace"] = {{"num", 1}, {"size", {workspace}}, {"type", {0}}};
  if (!is_kept_out_of_super_kernels(binary)) sidecar["supportSuperKernel"] = 1;
  if (!binary.packaged())
    sidecar["platformInfo"]["deterministicLevel"] = binary.settings.deterministic ? 1 : 0;
  add_dump_buffer(sidecar, description.dump);
  if (description.marked_deterministic) sidecar["deterministic"] = word_for(binary.settings.deterministic);
  if (description.kernel_name.empty()) add_kernel_list(sidecar, binary, description);
  if (binary.relocatable) add_super_kernel_part(sidecar, binary, description);
  if (!binary.script) add_operands(sidecar, binary, description);
  return sidecar;
}

std::uint64_t largest_tiling_struct(const ElfFile& elf) {
  std::uint64_t size = 0;
  for (const ElfFile::Section& section : elf.sections) {
    if (boost::starts_with(section.name, kTilingSizeSectionPrefix))
      size = std::max(size, section.first_word().value_or(0));
  }
  return size;
}

/// The compiler notes among a symbol's metadata which kinds of vector code it has.
bool has_simt_code(const ElfFile& elf) {
  constexpr std::uint16_t kVectorCodeRecord = 12;
  constexpr std::uint32_t kSimt = 3;
  constexpr std::uint32_t kSimdAndSimt = 4;
  struct Head {
    std::uint16_t type;
    std::uint16_t length;
  };
  for (const ElfFile::Section& section : elf.sections) {
    if (!boost::starts_with(section.name, ".ascend.meta.")) continue;
    std::size_t at = 0;
    while (const auto head = util::read_at<Head>(section.bytes, at)) {
      const std::uint32_t kind = util::read_at<std::uint32_t>(section.bytes, at + sizeof(Head)).value_or(0);
      if (head->type == kVectorCodeRecord && (kind == kSimt || kind == kSimdAndSimt)) return true;
      at += sizeof(Head) + head->length;
    }
  }
  return false;
}

/// `request` has all that the result depends on, beside the two files.
std::string complete(const json& request, const std::string& image, const std::string& measured) {
  json sidecar = request["sidecar"];
  const std::string name = sidecar["binFileName"];
  const ElfFile elf(measured, "the binary of " + name);
  for (const json& symbol : request["symbols"]) {
    if (elf.global_definitions.count(symbol) != 0) continue;
    throw Error(ErrorKind::link, "the binary of " + name + " does not define " + symbol.get<std::string>() +
                                     ", so it could not be launched; check 'entry' and that no #if hides it");
  }
  if (request.contains("tiling")) {
    constexpr std::uint64_t kWord = 8;
    std::uint64_t size = std::max(request["tiling"].get<std::uint64_t>(), largest_tiling_struct(elf));
    const bool is_unknown = size == 0 && request["takes_tiling"];
    // The oom checks find the size of each buffer behind the tiling data.
    if (request.contains("buffers"))
      size = ((size + kWord - 1) / kWord + request["buffers"].get<std::uint64_t>()) * kWord;
    // For 0, the runtime gives the tiling function its largest buffer.
    sidecar["opParaSize"] = is_unknown ? 0 : size + kWord;
  }
  if (request["checks_simt"] && has_simt_code(elf)) sidecar["supportSuperKernel"] = 0;
  sidecar["sha256"] = util::sha256(image);
  return sidecar.dump(2) + "\n";
}

/// A step may also wrap the binary in a format of its own, of which nothing can be said.
void warn_of_lost_symbols(Steps& steps, const Path& file, const std::vector<std::string>& symbols) {
  steps.then({file}, [symbols](Steps& later, const std::vector<std::string>& contents) {
    if (!boost::starts_with(contents[0], "\177ELF")) return;
    const ElfFile elf(contents[0], "the binary that 'after_link' made");
    for (const std::string& symbol : symbols) {
      if (elf.global_definitions.count(symbol) != 0) continue;
      return later.warn("'after_link' removed the symbol " + symbol +
                        ", which the sidecar names and without which the kernel cannot be launched; keep the "
                        "symbols, as 'strip --strip-debug' does");
    }
  });
}

}  // namespace

void publish_with_sidecar(Steps& steps, const Binary& binary, const Description& description,
                          const Path& file, const Path& measured) {
  const Target& target = binary.target;
  json request = {
      {"sidecar", outline(binary, description)},
      {"symbols", description.symbols},
      {"takes_tiling", description.takes_tiling && !binary.script},
      {"checks_simt", binary.is_static() && target.release.has("keeps_simt_out_of_super_kernels")}};
  for (const Value& field : target.chip.values["sidecar_field_releases"].fields()) {
    if (target.release.missing(field)) request["sidecar"].erase(field.key());
  }
  if (description.is_ascendc) request["tiling"] = description.least_tiling_size;
  if (binary.settings.debugs("oom")) request["buffers"] = description.address_parameters;
  Task task{"sidecar", {file}, request.dump(), work_file("sidecar.json")};
  // After later steps, a second mention gives the binary as it was linked.
  const bool has_later_steps(binary.unit.settings["after_link"]);
  if (has_later_steps) warn_of_lost_symbols(steps, file, description.symbols);
  if (has_later_steps || !(measured == file)) task.inputs.push_back(measured);
  task.run = [request = std::move(request)](const std::vector<std::string>& contents) {
    return complete(request, contents.front(), contents.back());
  };
  const Path sidecar = task.output;
  steps.run(std::move(task));
  steps.publish(file, binary.output_name(description.file_suffix + ".o"));
  steps.publish(sidecar, binary.output_name(description.file_suffix + ".json"));
}

}  // namespace kiln::cann
