#include "bisheng/device_wrapper.h"

#include <algorithm>
#include <map>

namespace kiln::cann {
namespace {

EntrySymbol entry_symbol(const Binary& binary, const Variant& variant, Core core) {
  const KernelType& type = *variant.type;
  EntrySymbol symbol{symbol_name(binary, variant, core), variant.key.value, type.meta};
  if (type.mixed && binary.target.chip.split_cores())
    symbol.ratio = TaskRatio{type.cube_share, type.vector_share};
  return symbol;
}

std::vector<WrapperKey> wrapper_keys(const Binary& binary, const Variants& variants) {
  std::multimap<std::uint64_t, const Variant*> followers;
  for (const Variant& variant : variants.all) {
    if (variant.key.leader) followers.emplace(*variant.key.leader, &variant);
  }
  std::vector<WrapperKey> keys;
  for (const Variant& variant : variants.all) {
    if (variant.key.leader) continue;
    WrapperKey key{variant.key.value, variant.key.template_arguments, variant.key.tiling_struct};
    for (const Core core : variant.type->cores) {
      CoreObject& object = key.objects.emplace_back();
      if (variant.type->cores.size() > 1) object.core_macro = binary.target.chip.core_macro(core);
      object.symbols.push_back(entry_symbol(binary, variant, core));
      for (auto [follower, end] = followers.equal_range(key.key); follower != end; ++follower) {
        object.symbols.push_back(entry_symbol(binary, *follower->second, core));
      }
    }
    keys.push_back(std::move(key));
  }
  return keys;
}

bool syncs_automatically(const Args& line) {
  const auto has = [&](std::string_view flag) {
    return std::any_of(line.begin(), line.end(), [&](const Arg& arg) { return arg.text == flag; });
  };
  return has("--cce-auto-sync") && !has("--cce-auto-sync=off");
}

bool has_fixed_workspace_offset(const Binary& binary, const Dump& dump) {
  return binary.target.chip.has("workspace_offset") &&
         !binary.target.release_needed_for("workspace_offset") && !binary.relocatable &&
         !dump.moves_workspace;
}

}  // namespace

void fit_to_device(WrapperSpec& spec, const Binary& binary, const Variants& variants, const Dump& dump,
                   const Args& line) {
  constexpr std::uint32_t kSuperKernelAlignment = 512;
  const Chip& chip = binary.target.chip;
  const Settings& settings = binary.settings;
  spec.keys = wrapper_keys(binary, variants);
  spec.ffts_address = chip.has("ffts") && variants.whole_type(chip).mixed;
  spec.hccl_contexts = settings.hccl_groups.size();
  spec.fixed_workspace_offset = has_fixed_workspace_offset(binary, dump);
  spec.overflow_status = chip.has("overflow_status");
  spec.write_back_overflow = spec.overflow_status && binary.packaged();
  // Only the cache hint reads the run configuration, and debug builds go without both.
  spec.system_run_config =
      chip.has("run_config") && !binary.relocatable && macro_value(line, "L2_CACHE_HINT");
  spec.oom_checks = settings.debugs("oom");
  spec.alignment = settings.func_align.value_or(binary.relocatable ? kSuperKernelAlignment : 0);
  if (syncs_automatically(line)) spec.relocatable_attribute = binary.target.release["auto_sync_mark"].text();
  spec.dump = dump.buffer;
  const KernelType& whole = variants.whole_type(chip);
  spec.dump.serves_both_cores =
      chip.split_cores() && whole.mixed && (variants.typed || whole.cores.size() > 1);
  spec.short_list_record = binary.target.release.has("short_list_record");
  spec.extended_metadata = chip.has("binary_metadata");
  spec.deterministic = settings.deterministic;
  spec.input_placeholders = binary.script ? binary.script->input_placeholders
                                          : binary.packaged() && !binary.operands.inputs.empty();
  spec.output_placeholders = binary.script ? binary.script->output_placeholders
                                           : binary.packaged() && !binary.operands.outputs.empty();
}

std::vector<std::string> launch_parameter_names(const WrapperSpec& spec, const Binary& binary,
                                                const Entry& entry) {
  using Role = WrapperParameter::Role;
  std::vector<std::string> names = binary.settings.hccl_groups;
  if (spec.ffts_address) names.insert(names.begin(), "ffts_addr");
  for (std::size_t i = 0; i < spec.parameters.size(); ++i) {
    const Role role = spec.parameters[i].role;
    if (role == Role::absent) continue;
    const std::string& own = entry.parameters.at(i).name;
    names.push_back(role == Role::workspace ? "workspace"
                    : role == Role::tiling  ? "tiling"
                    : own.empty()           ? "parameter" + std::to_string(i)
                                            : own);
  }
  return names;
}

}  // namespace kiln::cann
