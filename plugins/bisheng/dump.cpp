#include "bisheng/dump.h"

namespace kiln::cann {
namespace {

bool takes_workspace(const KernelSource& source) {
  return workspace_parameter_index(source.wrapper(WrapperKind::device)).has_value();
}

/// What the source's macros ask for, unless the user has chosen a size.
std::uint64_t bytes_for_each_core(const Binary& binary, const DumpMarks& marks, bool needs_whole_size) {
  if (const auto chosen = macro_value(binary.unit.options, "ONE_CORE_DUMP_SIZE")) {
    if (chosen->empty() || chosen->find_first_not_of("0123456789") != std::string::npos)
      binary.refuse(
          "ONE_CORE_DUMP_SIZE decides the size of the dump buffer, so write it as a decimal number");
    return Value(*chosen, binary.unit.where).number();
  }
  const std::uint64_t whole = binary.target.release["dump_bytes_for_each_core"].number();
  return needs_whole_size ? whole : marks.printf_bytes.value_or(marks.assert_bytes.value_or(whole));
}

/// Returns whether any key had only cube code.
bool add_relays(const Chip& chip, Variants& variants) {
  if (!variants.typed || !chip.has("relayed_dump")) return false;
  bool any = false;
  for (Variant& variant : variants.all) {
    if (variant.type != &chip.type("AIC_ONLY")) continue;
    variant.type = &chip.type("MIX_AIC_1_2");
    any = variant.relays_dump = true;
  }
  return any;
}

}  // namespace

Dump plan_dump(const Binary& binary, const KernelSource& source, Commands& commands, Variants& variants,
               Steps& steps) {
  const Release& release = binary.target.release;
  if (!release.has("dump_buffer_in_workspace")) return {};
  const Chip& chip = binary.target.chip;
  const Args line = source.line({"discover"});
  const std::optional<std::string> request = macro_value(line, "ASCENDC_DUMP");
  const bool has_time_stamps = macro_value(line, "ASCENDC_TIME_STAMP_ON").has_value();
  if (has_time_stamps && !takes_workspace(source))
    binary.refuse("time stamps are written before the workspace, but the entry takes none");

  DumpMarks marks = source.found().dump;
  if (!marks.prints && !marks.asserts && request.value_or("0") != "0") {
    steps.warn("ASCENDC_DUMP is left off, since the kernel uses neither printf nor assert");
  } else if ((marks.prints || marks.asserts) && request != "0" && !takes_workspace(source)) {
    steps.warn("printf and assert are switched off: under CANN " + release.name() +
               " they write before the workspace, and the entry takes none");
    marks = {};
  }
  const bool only_asserts =
      marks.asserts && !marks.prints && !has_time_stamps && release.has("dump_on_failure");
  const bool prints_from_simt = marks.prints && marks.has_simt_code && release.has("dump_from_simt");
  const std::uint64_t simt_bytes = prints_from_simt ? chip.values.at("simt_dump_bytes").number() : 0;
  if (!marks.prints && !marks.asserts) commands.assume("dump", "none");
  if (only_asserts) commands.assume("dump", "on_failure");
  if (prints_from_simt) commands.assume("dump", "simt");

  Dump dump;
  DumpBuffer& buffer = dump.buffer;
  buffer.prints = marks.prints && request != "0";
  buffer.asserts = marks.asserts && request != "0";
  buffer.has_time_stamps = has_time_stamps;
  const bool needs_buffer = buffer.prints || buffer.asserts || has_time_stamps;
  dump.moves_workspace =
      needs_buffer || only_asserts || prints_from_simt || macro_value(line, "ASCENDC_ACC_DUMP");
  const std::uint64_t core_bytes = bytes_for_each_core(binary, marks, has_time_stamps || simt_bytes != 0);
  commands.set_variable("dump_bytes", std::to_string(core_bytes));
  if (!needs_buffer) return dump;

  buffer.bytes = core_bytes * chip.values.at("dump_cores").number() + simt_bytes;
  buffer.is_set_up_on_failure = only_asserts;
  buffer.serves_simt = prints_from_simt;
  buffer.is_relayed = request != "0" && add_relays(chip, variants);
  if (buffer.prints && !binary.packaged() && !binary.specialization) {
    steps.warn("under CANN " + release.name() +
               " only a binary in a package can use printf, as the runtime refuses to load this one from its "
               "file; build with --layout opp, or define ASCENDC_DUMP=0");
  }
  return dump;
}

}  // namespace kiln::cann
