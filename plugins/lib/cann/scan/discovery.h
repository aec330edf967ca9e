#pragma once

// Reads what an Ascend C source declares about its variants from its preprocessed text.
//
// Preprocess with -E (keeping line markers), -D__CHECK_FEATURE_AT_PRECOMPILE and -DASCENDC_TPL_PRE, and
// with neither TILING_KEY_VAR nor ASCENDC_TPL_KERNEL defined, nor the tiling header included.
// Every release leaves the same marks for keys and types, and CPU debug mode needs no further flag. The real
// compile needs -DASCENDC_TPL_KERNEL in place of those two, in CPU debug mode too.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/error.h"

namespace kiln::cann {

/// A kernel type as the source names it. Whether the name is valid for a chip is the caller's to check.
struct DeclaredType {
  std::string name;  ///< Without the KERNEL_TYPE_ prefix, such as "MIX_AIC_1_2".
  Location where;
};

struct TilingKey {
  std::uint64_t value = 0;
  /// Where it was first seen; empty for a key that the user declared and for the implied key 0.
  Location where;
  /// From KERNEL_TASK_TYPE or a template selection. Defaults are not applied.
  std::optional<DeclaredType> kernel_type;
  /// From REGISTER_TILING_FOR_TILINGKEY or a template selection; empty means the default struct.
  std::string tiling_struct;
  /// From ASCENDC_TPL_DETERMINISTIC_SEL.
  std::optional<bool> deterministic;
  /// The entry's template arguments as C++, such as "16" or "TypeFromId<1>::type".
  std::vector<std::string> template_arguments;
  /// Set on each key of a group but its first, which is the one compiled. A group is a TILING_KEY_LIST, or
  /// the template keys that differ only in their shared kernel type. The caller checks its kernel types.
  std::optional<std::uint64_t> leader;
};

struct EntryParameter {
  std::string type;  ///< After preprocessing, such as "uint8_t*".
  std::string name;  ///< Empty if it has none.
};

struct Entry {
  std::vector<EntryParameter> parameters;
  bool is_template = false;
  bool is_extern_c = false;
  Location where;
  /// The C++ library takes a function of this name from the C library, and undefines any macro of it first.
  bool has_library_name = false;
};

/// What the macros for printf, DumpTensor and assert leave before CANN 9.1, in any file.
struct DumpMarks {
  bool prints = false;
  bool asserts = false;
  bool has_simt_code = false;
  /// The bytes that each core needs for either.
  std::optional<std::uint64_t> printf_bytes;
  std::optional<std::uint64_t> assert_bytes;
};

struct Discovery {
  /// In first-seen order, and never empty: a source that names no key has the key 0.
  std::vector<TilingKey> keys;
  /// Every KERNEL_TASK_TYPE_DEFAULT in order. One that several passes see is listed once.
  std::vector<DeclaredType> default_kernel_types;
  std::string default_tiling_struct;  ///< REGISTER_TILING_DEFAULT; empty if there is none.
  /// Those of REGISTER_TILING_FOR_TILINGKEY whose condition does not tell which template keys use them.
  std::vector<std::string> unassigned_structs;
  bool no_registered_tiling = false;  ///< REGISTER_NONE_TILING.
  bool deterministic = false;         ///< ENABLE_DETERMINISTIC().
  bool uses_kfc_server = false;       ///< AscendC::KfcServer is named, so an untyped kernel is mixed.
  bool uses_hard_sync = false;        ///< SyncAll is called without arguments.
  bool starts_early = false;          ///< SetNextTaskStart or WaitPreTaskEnd is named.
  DumpMarks dump;
  Entry entry;

  /// If not, the tiling struct is the host's.
  bool declares_its_tiling() const { return !default_tiling_struct.empty() || no_registered_tiling; }
};

/// One input or output of the binary being built. An absent optional one has empty fields.
struct OperandType {
  std::string dtype;   ///< A name in ScanOptions::dtype_numbers.
  std::string format;  ///< A name in ScanOptions::format_numbers.
};

struct ScanOptions {
  std::string entry;
  /// Declarations in a file whose path contains one of these are ignored, such as "tikcpp/tikcfw". Give
  /// fragments, not the toolkit's root, so that the options stay the same when the toolkit moves.
  std::vector<std::string> skipped_paths;
  /// With neither inputs nor outputs, no template key is filtered by operand.
  std::vector<OperandType> inputs;
  std::vector<OperandType> outputs;
  /// By macro name, such as {"DT_FLOAT16", 1} and {"FORMAT_ND", 2}. The source writes C_ before these.
  std::map<std::string, std::uint64_t> dtype_numbers;
  std::map<std::string, std::uint64_t> format_numbers;
  /// What the numbers of template selections mean, such as {7, "MIX_AIC_1_2"}.
  std::map<std::uint64_t, std::string> kernel_type_names;
  /// Chooses between template selections that are marked deterministic and the others.
  bool deterministic = false;
  /// If not empty, the result has exactly these keys, in this order, with what the source says of each.
  std::vector<std::uint64_t> declared_keys;
  /// By name, the only values of a template parameter for which to make keys.
  std::map<std::string, std::vector<std::uint64_t>> template_values;
};

/// Scans the preprocessor's output for each core, cube before vector. Throws a source Error, with file and
/// line, for a malformed declaration, a key that cannot be evaluated, or a missing entry.
Discovery discover(const std::vector<std::string>& passes, const ScanOptions& options);

/// For Task::parameters: equal options give equal text, and different options different text.
std::string to_text(const ScanOptions& options);

/// For a Task's output. File names appear in it as plain text.
std::string to_text(const Discovery& discovery);
Discovery discovery_from_text(std::string_view text);

}  // namespace kiln::cann
