#include "ascend/init/kernel_draft.h"

#include <algorithm>
#include <sstream>

#include "ascend/init/cmake_options.h"
#include "ascend/init/combinations.h"
#include "ascend/init/tiling_files.h"
#include "util/text.h"
#include "kiln/gnu_options.h"

namespace kiln::cann {
namespace {

template <typename T>
void add_once(std::vector<T>& items, const T& item) {
  if (std::find(items.begin(), items.end(), item) == items.end()) items.push_back(item);
}

/// The functions that are marked __global__.
std::vector<std::string> entries_in(const Tokens& source) {
  std::vector<std::string> entries;
  bool is_global = false;
  for (const Token* at = source.begin(); at != source.end(); ++at) {
    if (at->is_any({"__global__", ";", "{"})) is_global = at->is("__global__");
    if (!is_global || !at->is_identifier() || !at[1].is("(") || boost::starts_with(at->text, "__")) continue;
    add_once(entries, std::string(at->text));
    is_global = false;
  }
  return entries;
}

std::vector<fs::path> kernel_sources(const SourceTree& tree, const fs::path& folder) {
  std::vector<fs::path> sources;
  for (const fs::path& file : tree.files_below(folder / "op_kernel")) {
    if (file.parent_path() == folder / "op_kernel" && util::folded(file.extension().string())[1] == 'c')
      sources.push_back(file);
  }
  return sources;
}

class Drafter {
 public:
  Drafter(SourceTree& tree, const fs::path& folder, const OpDef& op)
      : tree_(tree), folder_(folder), op_(op) {}

  KernelDraft draft() {
    kernel_ = {op_.type, op_.where.str()};
    kernel_.doubts = op_.doubts;
    kernel_.hccl_groups = op_.hccl_groups;
    add_attributes();
    for (const auto& [soc, config] : op_.socs) add_soc(soc, config);
    if (op_.socs.empty()) add_soc("", op_.common);
    for (const char* part : {".", "op_host", "op_kernel"})
      add_options((folder_ / part / "CMakeLists.txt").lexically_normal());
    for (const fs::path& path : tree_.include_folders(folder_, sources_))
      kernel_.include_dirs.push_back(tree_.shown(path));
    for (const fs::path& path : find_tiling_files(tree_, folder_, op_.type))
      kernel_.tiling_headers.push_back(tree_.shown(path));
    return std::move(kernel_);
  }

 private:
  void doubt(const std::string& text) { add_once(kernel_.doubts, text); }

  void add_attributes() {
    for (const AttributeDef& attribute : op_.attributes) {
      if (attribute.type.empty())
        doubt("add the attribute '" + attribute.name + "', whose type is not given");
      if (!attribute.type.empty()) kernel_.attributes.push_back(attribute);
    }
  }

  fs::path find_source(const std::string& op_file) {
    std::vector<fs::path> with_entries;
    for (const fs::path& file : kernel_sources(tree_, folder_)) {
      const std::string stem = file.stem().string();
      if (op_file.empty() ? util::folded(stem) == util::folded(op_.type) : stem == op_file) return file;
      if (!entries_in(tree_.tokens(file)).empty()) with_entries.push_back(file);
    }
    if (!op_file.empty() || with_entries.size() != 1) return {};
    doubt("check 'source': no file is named after the operator, so the only one with an entry was taken");
    return with_entries.front();
  }

  std::string find_entry(const fs::path& source) {
    const std::vector<std::string> entries = entries_in(tree_.tokens(source));
    for (const std::string& entry : entries) {
      if (util::folded(entry) == util::folded(op_.type)) return entry;
    }
    if (entries.size() != 1) doubt("check 'entry': no __global__ function is named after the operator");
    return entries.empty() ? source.stem().string() : entries.front();
  }

  void add_soc(const std::string& name, const CoreConfig& config) {
    const auto is_same = [&](const SocDraft& other) { return util::folded(other.soc) == util::folded(name); };
    kernel_.socs.erase(std::remove_if(kernel_.socs.begin(), kernel_.socs.end(), is_same), kernel_.socs.end());
    const fs::path source = find_source(config.op_file);
    if (source.empty()) {
      doubt((name.empty() ? op_.type : name) + " is left out: " + tree_.shown(folder_ / "op_kernel") +
            " has no source named after '" + (config.op_file.empty() ? op_.type : config.op_file) + "'");
      return;
    }
    add_once(sources_, source);
    SocDraft soc{name, tree_.shown(source), config.entry.empty() ? find_entry(source) : config.entry};
    soc.op_file = config.op_file.empty() ? soc.entry : config.op_file;
    try {
      soc.operands = list_combinations(op_.common, config);
    } catch (const Error& error) {
      doubt(std::string("write 'inputs' and 'outputs' by hand where they are empty: ") + error.what());
    }
    kernel_.socs.push_back(std::move(soc));
  }

  void add_options(const fs::path& file) {
    if (!fs::is_regular_file(file)) return;
    for (const CompileOptions& call : read_compile_options(tree_.text(file))) {
      const bool is_variable = call.op_name.find("${") != std::string::npos;
      if (!is_variable && call.op_name != "ALL" && util::folded(call.op_name) != util::folded(op_.type))
        continue;
      const std::vector<std::string> options =
          plain_options(call, is_variable || call.is_conditional, tree_.shown(file));
      for (SocDraft& soc : kernel_.socs) {
        // A call names full chips, such as Ascend910B1.
        const auto is_this = [&](const std::string& chip) {
          return boost::starts_with(util::folded(chip), util::folded(soc.soc));
        };
        if (!call.chips.empty() &&
            (soc.soc.empty() || std::none_of(call.chips.begin(), call.chips.end(), is_this)))
          continue;
        for (const std::string& option : options) add_option(soc, option);
      }
    }
  }

  /// The options that mean the same without CMake. The others become a doubt.
  std::vector<std::string> plain_options(const CompileOptions& call, bool is_uncertain,
                                         const std::string& file) {
    std::vector<std::string> plain;
    std::string others;
    for (const std::string& option : call.options) {
      if (!is_uncertain && option.find('$') == std::string::npos) {
        plain.push_back(option);
        continue;
      }
      if (!plain.empty() && parse_gnu_options({plain.begin(), plain.end()}).back().lacks_value) {
        others += " " + plain.back();
        plain.pop_back();
      }
      others += " " + option;
    }
    if (!others.empty())
      doubt(file + ":" + std::to_string(call.line) + ": only CMake can decide on these options:" + others);
    return plain;
  }

  /// Some options are for the vendor's driver and not for the compiler.
  static void add_option(SocDraft& soc, const std::string& option) {
    const std::string value = option.substr(option.find('=') + 1);
    if (boost::starts_with(option, "--op_relocatable_kernel_binary=")) {
      soc.relocatable = util::folded(value) == "true";
    } else if (boost::starts_with(option, "--tiling_key=")) {
      std::istringstream keys(value);
      for (std::string key; std::getline(keys, key, ',');) add_once(soc.tiling_keys, key);
    } else {
      soc.options.push_back(option);
    }
  }

  SourceTree& tree_;
  const fs::path& folder_;
  const OpDef& op_;
  KernelDraft kernel_;
  std::vector<fs::path> sources_;
};

/// What can be told of kernels that have no OpDef.
std::vector<OpDef> implied_op_defs(SourceTree& tree, const fs::path& folder) {
  std::vector<OpDef> ops;
  for (const fs::path& source : kernel_sources(tree, folder)) {
    for (const std::string& entry : entries_in(tree.tokens(source))) {
      ops.push_back({entry, {tree.tokens(source).files().front()}, {{}, source.stem().string(), entry}});
      ops.back().doubts = {"op_host has no OpDef for it, so its SoCs and operands are unknown"};
    }
  }
  return ops;
}

}  // namespace

std::vector<KernelDraft> draft_kernels(SourceTree& tree, const fs::path& folder) {
  std::vector<OpDef> ops;
  for (const fs::path& file : tree.files_below(folder / "op_host")) {
    for (OpDef& op : read_op_defs(tree.tokens(file))) {
      if (op.socs.empty()) op.doubts.emplace_back("it has no AddConfig, so its SoCs are unknown");
      ops.push_back(std::move(op));
    }
  }
  if (ops.empty()) ops = implied_op_defs(tree, folder);
  std::vector<KernelDraft> kernels;
  kernels.reserve(ops.size());
  for (const OpDef& op : ops) kernels.push_back(Drafter(tree, folder, op).draft());
  return kernels;
}

}  // namespace kiln::cann
