#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cann/generate/dump_buffer.h"
#include "cann/generate/parameters.h"

namespace kiln::cann {

/// How many cube and vector cores make up one block of a mixed kernel.
struct TaskRatio {
  std::uint16_t cube = 0;
  std::uint16_t vector = 0;
};

/// A symbol that the runtime can launch, with what its section `.ascend.meta.<name>` says of it.
struct EntrySymbol {
  std::string name;
  std::uint64_t key = 0;
  /// 1 AI core, 2 cube, 3 vector, 4 mixed and led by cube, 5 mixed and led by vector. 0 writes no section.
  std::uint32_t core_kind = 0;
  std::optional<TaskRatio> ratio;
};

/// One compile of the wrapper: a key for one kind of core.
struct CoreObject {
  /// A macro that the compiler predefines for this core and for no other of the chip, such as
  /// `__DAV_C220_CUBE__`. May be empty if the key has one object.
  std::string core_macro;
  /// First the name that the command line gives to `auto_gen_<entry>_kernel`, then those of the other keys of
  /// its group, which the wrapper defines.
  std::vector<EntrySymbol> symbols;
};

/// A key that is compiled. The other keys of its group appear only among its objects' symbols.
struct WrapperKey {
  std::uint64_t key = 0;
  /// As C++ text. Empty if the entry is no template.
  std::vector<std::string> template_arguments;
  /// The oom checks find the operands' sizes behind this struct. Empty if there is none.
  std::string tiling_struct;
  /// Cube before vector.
  std::vector<CoreObject> objects;
};

enum class WrapperKind {
  device,       ///< What the runtime launches.
  relocatable,  ///< A part of a super kernel: takes an offset into the arguments of the whole.
  probe,        ///< Only calls the entry, so that all the opcodes in the object are the user's.
  cpu,          ///< For CPU debug mode: one symbol for each key, with the entry's own parameters.
};

/// The kinds `probe` and `cpu` read only the first group of fields; `probe` needs no `WrapperKey::objects`.
struct WrapperSpec {
  WrapperKind kind = WrapperKind::device;
  /// A bare file name, found through `-I`. The wrapper's own file must have another name.
  std::string source_name;
  std::string entry;
  std::vector<WrapperParameter> parameters;
  /// What must exist once in the binary goes into the first object of the first key.
  std::vector<WrapperKey> keys;
  /// The launch passes no tiling and the entry gets null.
  bool static_shape = false;
  /// No macro can give each key's entry a name of its own, so it is inlined.
  bool entry_keeps_its_name = false;

  /// The launch passes `ffts_addr` first: the chip has it, and the operator as a whole is mixed.
  bool ffts_address = false;
  /// The launch passes this many communication contexts before the operands.
  std::size_t hccl_contexts = 0;
  /// The user's workspace is the launch's plus a constant, and not what `GetUserWorkspace` returns.
  bool fixed_workspace_offset = false;
  /// The launch passes `overflowStatus` last.
  bool overflow_status = false;
  bool write_back_overflow = false;
  /// Defines `g_opSystemRunCfg`, which the toolkit's headers declare under `L2_CACHE_HINT`.
  bool system_run_config = false;
  /// Registers the operands' bounds, for a compile with `-DASCENDC_OOM=1`.
  bool oom_checks = false;
  DumpBuffer dump;
  /// Of the entry symbols, in bytes. 0 leaves it to the compiler.
  std::uint32_t alignment = 0;
  /// Marks a relocatable entry, such as `__sk__`. May be empty.
  std::string relocatable_attribute;

  /// Each gets its size recorded in a section `.ascendc_tiling.<name>`, and must be visible at file scope.
  /// From 8.5 on, CANN does this itself for what `REGISTER_TILING_*` names, as does the tiling header for
  /// host-side structs.
  std::vector<std::string> measured_structs;

  /// Adds records 13 to 15 to each symbol's section, and the section `.ascend.meta`, from the fields below.
  bool extended_metadata = false;
  bool short_list_record = false;  ///< The record on tensor lists has two bytes, not four.
  bool deterministic = false;
  bool input_placeholders = false;
  bool output_placeholders = false;
};

/// The source that is compiled once for each key and core, with `-DTILING_KEY_VAR=<key>UL`, the tiling header
/// and `-D<wrapper_entry_name>=<symbol>`. Throws if a name cannot be written in C++.
std::string generate_wrapper(const WrapperSpec& spec);

/// What stands between `extern "C"` and `void` in the declaration of an entry symbol.
std::string symbol_attributes(const WrapperSpec& spec);

/// `auto_gen_<entry>_kernel`.
std::string wrapper_entry_name(const std::string& entry);

/// The workspace's place among the parameters that the launch passes, if there is one.
std::optional<std::size_t> workspace_parameter_index(const WrapperSpec& spec);

/// What the wrapper does before it includes the user's source.
std::string wrapper_preamble(const WrapperSpec& spec);

}  // namespace kiln::cann
