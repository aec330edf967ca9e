#include "cann/generate/launch.h"

#include <algorithm>

#include "cann/generate/text.h"

namespace kiln::cann {
namespace {

using Role = WrapperParameter::Role;

constexpr const char* kAddress = "GM_ADDR";
constexpr const char* kWorkspace = "kiln_workspace";

constexpr const char* kSetFftsAddress = R"(  icache_preload(1);
  if (kiln_ffts_addr != nullptr) set_ffts_base_addr((uint64_t)kiln_ffts_addr);
)";

// Only a source that includes the matmul library has this function, or any need of it.
constexpr const char* kClearMatmulWorkspace =
    R"(#if defined(__MIX_CORE_MACRO__) && (defined(REGIST_MATMUL_OBJ) || defined(LIB_MATMUL_KERNEL_KFC_H))
  if constexpr (g_coreType == AscendC::AIC) matmul::clearWorkspace(kiln_workspace);
#endif
)";

// The toolkit's headers switch dumping on only for the chips that can do it.
constexpr std::string_view kSetWorkspaceBehindDump =
    R"(#if defined(ASCENDC_DUMP) || defined(ASCENDC_TIME_STAMP_ON)
  kiln_workspace += ${bytes}UL;
  AscendC::SetSysWorkspaceForce(kiln_workspace);
  AscendC::${set_up};
${for_simt}#else
  AscendC::SetSysWorkspaceForce(kiln_workspace);
#endif
)";

// A cube core cannot reach the dump buffer from L1, so a vector core does nothing but copy for it.
constexpr std::string_view kStartRelay = R"(#ifdef RAW_AIC_ONLY_DUMP_TENSOR
  if ASCEND_IS_AIV {
#ifdef ASCENDC_DUMP
    AscendC::EnableL1Dump();
    AscendC::SetSysWorkspaceForce(kiln_workspace + ${bytes}UL);
    AscendC::InitDump(true, ONE_CORE_DUMP_SIZE);
    AscendC::DumpL1TensorTransferByUB();
#endif
    return;
  }
#endif
)";

constexpr const char* kEndRelay = R"(#if defined(RAW_AIC_ONLY_DUMP_TENSOR) && defined(ASCENDC_DUMP)
  pipe_barrier(PIPE_ALL);
  AscendC::FinalizeL1TensorDump();
#endif
)";

// The runtime appends a 64-bit size for each context, operand and workspace to the tiling data.
constexpr std::string_view kOomRanges = R"(#ifdef KILN_TILING_STRUCT
  __gm__ uint64_t* kiln_sizes = (__gm__ uint64_t*)(kiln_tiling + (sizeof(KILN_TILING_STRUCT) + 7) / 8 * 8);
${ranges}#else
${no_ranges}#endif
)";

constexpr const char* kNoOomRanges =
    "#pragma message(\"oom checks nothing here: it needs a dynamic shape and a registered tiling struct\")\n";

/// Whether the runtime's calling convention applies, and not just the entry's own.
bool is_launched(const WrapperSpec& spec) {
  return spec.kind == WrapperKind::device || spec.kind == WrapperKind::relocatable;
}

bool is_passed(const WrapperSpec& spec, const WrapperParameter& parameter) {
  return parameter.role != Role::absent && !(parameter.role == Role::tiling && spec.static_shape);
}

bool passes(const WrapperSpec& spec, Role role) {
  return std::any_of(spec.parameters.begin(), spec.parameters.end(), [&](const WrapperParameter& parameter) {
    return parameter.role == role && is_passed(spec, parameter);
  });
}

/// The user's own names are left out, since any of them may be a macro by now.
std::string name_of(const WrapperSpec& spec, std::size_t index) {
  switch (spec.parameters[index].role) {
    case Role::workspace:
      return kWorkspace;
    case Role::tiling:
      return "kiln_tiling";
    default:
      return "kiln_arg" + std::to_string(index);
  }
}

std::string context_name(std::size_t index) {
  return "kiln_hccl_context" + std::to_string(index);
}

bool is_raw_address(const WrapperParameter& parameter) {
  return parameter.role == Role::workspace || parameter.role == Role::tiling;
}

/// The toolkit's code for an element's width: its bytes, and above them how many elements share a byte.
std::uint32_t element_code(std::uint32_t bits) {
  return bits >= 8 ? bits / 8 : (8 / bits) << 16 | 1;
}

std::string oom_checks(const WrapperSpec& spec) {
  const std::string start = "  AscendC::OOMInit();\n";
  if (!passes(spec, Role::tiling)) return start + kNoOomRanges;
  std::string ranges;
  std::size_t slot = spec.hccl_contexts;
  for (std::size_t index = 0; index < spec.parameters.size(); ++index) {
    const WrapperParameter& parameter = spec.parameters[index];
    if (parameter.role == Role::operand || parameter.role == Role::workspace) {
      const bool has_moved = parameter.role == Role::workspace && spec.dump.bytes != 0;
      ranges += fill("  AscendC::OOMCheckAddrRange((GM_ADDR)${name}, kiln_sizes[${slot}]);\n",
                     {{"name", has_moved ? "kiln_dump_buffer" : name_of(spec, index)},
                      {"slot", std::to_string(slot++)}});
    } else if (parameter.role == Role::operand_list) {
      ++slot;
      if (parameter.element_bits == 0) continue;
      ranges += fill(
          "  AscendC::OOMCheckTensorListRange(${name}, ${code});\n",
          {{"name", name_of(spec, index)}, {"code", std::to_string(element_code(parameter.element_bits))}});
    }
  }
  return start + fill(kOomRanges, {{"ranges", ranges}, {"no_ranges", kNoOomRanges}});
}

std::string set_workspace_behind_dump(const DumpBuffer& dump) {
  const std::string mixed = dump.serves_both_cores ? "true" : "false";
  return "  [[maybe_unused]] GM_ADDR const kiln_dump_buffer = kiln_workspace;\n" +
         fill(kSetWorkspaceBehindDump,
              {{"bytes", std::to_string(dump.bytes)},
               {"set_up", dump.is_set_up_on_failure ? "StoreArgsOfInitDump(" + mixed + ")"
                                                    : "InitDump(" + mixed + ", ONE_CORE_DUMP_SIZE)"},
               {"for_simt",
                dump.serves_simt ? "  AscendC::Simt::SetSimtDumpWorkspace(kiln_workspace);\n" : ""}});
}

std::string set_up(const WrapperSpec& spec) {
  // A part of a super kernel finds the cores already set up.
  const bool whole = spec.kind == WrapperKind::device;
  const bool has_workspace = passes(spec, Role::workspace);
  std::string text;
  if (spec.dump.is_relayed) text += fill(kStartRelay, {{"bytes", std::to_string(spec.dump.bytes)}});
  if (whole && spec.dump.bytes != 0) {
    text += set_workspace_behind_dump(spec.dump);
  } else if (has_workspace) {
    text += "  AscendC::SetSysWorkspaceForce(kiln_workspace);\n";
  }
  for (std::size_t index = 0; index < spec.hccl_contexts; ++index) {
    text += "  AscendC::SetHcclContext<" + std::to_string(index) + ">(" + context_name(index) + ");\n";
  }
  if (has_workspace) {
    text += whole && spec.fixed_workspace_offset
                ? "  GM_ADDR kiln_user_workspace = kiln_workspace + AscendC::RESERVED_WORKSPACE;\n"
                : "  GM_ADDR kiln_user_workspace = AscendC::GetUserWorkspace(kiln_workspace);\n";
  }
  if (whole && spec.oom_checks) text += oom_checks(spec);
  if (spec.ffts_address) text += whole ? kSetFftsAddress : "  (void)kiln_ffts_addr;\n";
  if (whole && spec.ffts_address && has_workspace) text += kClearMatmulWorkspace;
  return text;
}

std::string call(const WrapperSpec& spec) {
  std::vector<std::string> arguments;
  for (std::size_t index = 0; index < spec.parameters.size(); ++index) {
    const WrapperParameter& parameter = spec.parameters[index];
    if (!is_passed(spec, parameter)) {
      arguments.emplace_back("nullptr");
      continue;
    }
    const bool needs_cast = is_raw_address(parameter) && parameter.type != kAddress;
    const bool is_offset = parameter.role == Role::workspace && is_launched(spec);
    arguments.push_back((needs_cast ? "(" + parameter.type + ")" : "") +
                        (is_offset ? "kiln_user_workspace" : name_of(spec, index)));
  }
  return "  KILN_ENTRY(" + boost::join(arguments, ", ") + ");\n";
}

std::string finish(const WrapperSpec& spec) {
  std::string text = spec.dump.is_relayed ? kEndRelay : "";
  if (!spec.overflow_status) return text;
  return text + (spec.write_back_overflow ? "  AscendC::WriteBackOverflow(kiln_overflow_status);\n"
                                          : "  (void)kiln_overflow_status;\n");
}

}  // namespace

std::vector<LaunchParameter> launch_parameters(const WrapperSpec& spec) {
  std::vector<LaunchParameter> parameters;
  if (is_launched(spec)) {
    if (spec.ffts_address) parameters.push_back({kAddress, "kiln_ffts_addr"});
    for (std::size_t index = 0; index < spec.hccl_contexts; ++index) {
      parameters.push_back({kAddress, context_name(index)});
    }
  }
  for (std::size_t index = 0; index < spec.parameters.size(); ++index) {
    const WrapperParameter& parameter = spec.parameters[index];
    if (!is_passed(spec, parameter)) continue;
    parameters.push_back({is_raw_address(parameter) ? kAddress : parameter.type, name_of(spec, index)});
  }
  if (is_launched(spec) && spec.overflow_status) parameters.push_back({kAddress, "kiln_overflow_status"});
  return parameters;
}

std::string launch_statements(const WrapperSpec& spec) {
  return is_launched(spec) ? set_up(spec) + call(spec) + finish(spec) : call(spec);
}

std::optional<std::size_t> workspace_parameter_index(const WrapperSpec& spec) {
  const std::vector<LaunchParameter> parameters = launch_parameters(spec);
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    if (parameters[index].name == kWorkspace) return index;
  }
  return std::nullopt;
}

}  // namespace kiln::cann
