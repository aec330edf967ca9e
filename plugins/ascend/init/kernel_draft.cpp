#include "ascend/init/kernel_draft.h"

#include <algorithm>
#include <set>

#include "ascend/init/combinations.h"
#include "ascend/init/includes.h"
#include "ascend/init/json_file.h"
#include "ascend/init/kernel_sources.h"
#include "ascend/init/library_options.h"
#include "ascend/init/operand_draft.h"
#include "ascend/init/tiling_files.h"
#include "ascend/init/unread_settings.h"
#include "util/text.h"

namespace kiln::cann {
namespace {

using Topic = Doubt::Topic;

/// Whether kiln.yaml takes it as the name of a kernel or an entry.
bool is_usable_name(const std::string& name) {
  constexpr std::size_t kLongest = 120;  // Leaves room for a number that makes it unique.
  return util::is_c_identifier(name) && name.size() <= kLongest;
}

bool is_binary_list(const fs::path& file) {
  return boost::ends_with(file.native(), "_binary.json");
}

/// Drafts one operator, and adds the files that it accounts for to `used`.
class Drafter {
 public:
  Drafter(Context& context, const fs::path& folder, const OpDef& op, std::set<fs::path>& used)
      : context_(context), tree_(context.tree), folder_(folder), op_(op), used_(used) {}

  KernelDraft draft() {
    kernel_ = {op_.type, op_.where.str(), {}, op_.doubts};
    if (!is_usable_name(op_.type)) {
      doubt(Topic::definition, "'" + op_.type + "' is left out: it cannot be the name of a kernel");
      return std::move(kernel_);
    }
    add_attributes();
    for (const auto& [soc, config] : op_.socs) add_soc(soc, config);
    if (op_.socs.empty()) add_soc("", op_.common);
    add_includes();
    for (SocDraft& soc : kernel_.socs) add_tiling_headers(soc);
    return std::move(kernel_);
  }

 private:
  void doubt(Topic topic, const std::string& text) { add_once(kernel_.doubts, {topic, text}); }

  void add_attributes() {
    for (const AttributeDef& attribute : op_.attributes) {
      if (attribute.type.empty()) {
        doubt(Topic::definition, "add the attribute '" + attribute.name + "', whose type is not given");
      } else if (!util::is_c_identifier(attribute.name)) {
        doubt(Topic::definition, "add the attribute '" + attribute.name + "' under another name");
      } else {
        kernel_.attributes.push_back(attribute);
      }
    }
    for (const std::string& group : op_.hccl_groups) {
      if (util::is_c_identifier(group)) {
        add_once(kernel_.hccl_groups, group);
      } else {
        doubt(Topic::definition, "add the group '" + group + "' under another name");
      }
    }
  }

  /// "arch35" for a chip whose architecture is 3510.
  std::string arch_folder(const std::string& soc) const {
    const Profile* profile = soc.empty() ? nullptr : context_.chips.profile(soc);
    if (profile == nullptr || !profile->values()["npu_arch"]) return {};
    return "arch" + profile->values()["npu_arch"].text().substr(0, 2);
  }

  void add_soc(const std::string& name, const CoreConfig& config) {
    const Profile* profile = name.empty() ? nullptr : context_.chips.profile(name);
    if (profile == nullptr && !op_.socs.empty())
      return doubt(Topic::soc, name + " is left out: kiln has no profile for that chip");
    const auto is_same = [&](const SocDraft& other) { return context_.chips.same(other.soc, name); };
    kernel_.socs.erase(std::remove_if(kernel_.socs.begin(), kernel_.socs.end(), is_same), kernel_.socs.end());

    SocDraft soc{name};
    soc.build = read_build_settings(context_, folder_, op_.type, name, kernel_.doubts);
    SourceQuery query{op_.type, config.op_file, soc.build.source.empty() ? config.source : soc.build.source,
                      arch_folder(name)};
    for (const auto& other : op_.socs) query.other_archs.push_back(arch_folder(other.first));
    const fs::path source = find_source(tree_, folder_, query, kernel_.doubts);
    if (source.empty()) {
      const std::string& wanted = !query.path.empty()       ? query.path
                                  : !config.op_file.empty() ? config.op_file
                                                            : op_.type;
      return doubt(Topic::source, (name.empty() ? op_.type : name) +
                                      " is left out: " + tree_.shown(folder_ / "op_kernel") +
                                      " has no source named after '" + wanted + "'");
    }
    for (std::string& option : read_library_options(context_, source, kernel_.doubts))
      soc.build.options.push_back(std::move(option));
    drop_bad_keys(soc.build.tiling_keys);
    soc.source = tree_.shown(source);
    soc.entry = config.entry.empty() ? find_entry(source, soc.build.options) : config.entry;
    soc.op_file = config.op_file.empty() ? soc.entry : config.op_file;
    if (!is_usable_name(soc.entry) || !is_usable_name(soc.op_file))
      return doubt(Topic::source,
                   name + " is left out: '" + soc.entry + "' and '" + soc.op_file + "' must be plain names");

    add_once(sources_, source);
    soc.operands =
        draft_operands(merge_operands(op_.common, config), binary_list(name), profile, kernel_.doubts);
    kernel_.socs.push_back(std::move(soc));
  }

  void drop_bad_keys(std::vector<std::string>& keys) {
    try {
      for (const std::string& key : keys) Value(key).number();
    } catch (const Error& error) {
      doubt(Topic::setting, std::string("--tiling_key is not read: ") + error.what());
      keys.clear();
    }
  }

  std::string find_entry(const fs::path& source, const std::vector<std::string>& options) {
    const auto is_named = [&](const std::string& entry) {
      return util::folded(entry) == util::folded(op_.type);
    };
    std::vector<std::string> entries = written_entries(tree_, source);
    if (std::none_of(entries.begin(), entries.end(), is_named))
      entries = expanded_entries(tree_, source, options);
    if (const auto named = std::find_if(entries.begin(), entries.end(), is_named); named != entries.end())
      return *named;
    // A macro of the toolkit may stand for __global__.
    for (const Token& token : tree_.tokens(source)) {
      if (token.is("void") && is_named(std::string((&token)[1].text)) && entries.empty())
        return std::string((&token)[1].text);
    }
    if (entries.size() != 1)
      doubt(Topic::source, "check 'entry': no __global__ function in " + tree_.shown(source) +
                               " is named after the operator");
    return entries.empty() ? source.stem().string() : entries.front();
  }

  /// The operator's op_host/config/SOC/*_binary.json; null if it has none.
  Value binary_list(const std::string& soc) {
    for (const fs::path& file : tree_.files_below(folder_ / "op_host/config")) {
      if (!is_binary_list(file) || !context_.chips.same(file.parent_path().filename(), soc)) continue;
      try {
        Value document = read_json(tree_.text(file), tree_.shown(file));
        if (document.at("op_type").text() != op_.type) continue;
        used_.insert(file);
        return document;
      } catch (const Error& error) {
        used_.insert(file);
        doubt(Topic::operands, std::string("this list of binaries is not read: ") + error.what());
      }
    }
    return {};
  }

  /// The subfolder of op_host that has the chip's tiling code; empty if it cannot be told. A chip with none
  /// of its own shares that of a chip with the same source.
  std::string tiling_folder(const SocDraft& soc) const {
    if (!soc.build.tiling_folder.empty()) return soc.build.tiling_folder;
    std::vector<std::string> names{arch_folder(soc.soc), fs::path(soc.source).parent_path().filename()};
    for (const SocDraft& other : kernel_.socs) {
      if (other.source == soc.source) names.push_back(arch_folder(other.soc));
    }
    const auto found = std::find_if(names.begin(), names.end(), [&](const std::string& name) {
      return is_arch_folder(name) && !tree_.files_below(folder_ / "op_host" / name).empty();
    });
    return found == names.end() ? "" : *found;
  }

  void add_tiling_headers(SocDraft& soc) {
    const std::string own = tiling_folder(soc);
    std::vector<fs::path> files = find_tiling_files(tree_, folder_, op_.type, own);
    if (files.empty()) files = tiling_files_elsewhere(own.empty() ? arch_folder(soc.soc) : own);
    for (const fs::path& path : files) soc.tiling_headers.push_back(tree_.shown(path));
  }

  std::vector<fs::path> tiling_files_elsewhere(const std::string& chip_folder) {
    std::vector<fs::path> files;
    for (const fs::path& other : context_.registrations.other_folders(folder_, op_.type)) {
      const std::vector<fs::path> found = find_tiling_files(tree_, other, op_.type, chip_folder);
      if (files.empty()) {
        files = found;
      } else if (!found.empty() && found != files) {
        doubt(Topic::setting,
              "check 'tiling_header': " + tree_.shown(found.back()) + " registers a struct for it too");
      }
    }
    return files;
  }

  void add_includes() {
    const Includes includes = follow_includes(tree_, folder_, sources_);
    for (const fs::path& path : includes.folders) kernel_.include_dirs.push_back(tree_.shown(path));
    for (const auto& [name, file] : includes.header_map) kernel_.header_map[name] = tree_.shown(file);
    for (const Doubt& each : includes.doubts) add_once(kernel_.doubts, each);
    used_.insert(includes.reached.begin(), includes.reached.end());
  }

  Context& context_;
  SourceTree& tree_;
  const fs::path& folder_;
  const OpDef& op_;
  std::set<fs::path>& used_;
  KernelDraft kernel_;
  std::vector<fs::path> sources_;
};

/// The OpDef classes in op_host. `doubts` gets what is said of them elsewhere, or cannot be read.
std::vector<OpDef> declared_op_defs(SourceTree& tree, const fs::path& folder, Doubts& doubts) {
  std::vector<OpDef> ops;
  for (const fs::path& file : tree.files_below(folder / "op_host")) {
    if (!is_source_or_header(file)) continue;
    const std::string& text = tree.text(file);
    if (is_source(file) && boost::contains(text, "REGISTER_OP_AICORE_CONFIG"))
      doubts.push_back({Topic::soc, tree.shown(file) + ": REGISTER_OP_AICORE_CONFIG is not read"});
    if (!boost::contains(text, "OpDef") && !boost::ends_with(file.stem().native(), "_def")) continue;
    try {
      for (OpDef& op : read_op_defs(Tokens(tree.expanded(file), tree.shown(file)))) {
        const auto is_same = [&](const OpDef& other) {
          return other.type == op.type && other.where.str() == op.where.str();
        };
        // A header may belong to another operator, or be read both alone and through a source.
        const bool is_own = boost::starts_with(*op.where.file, tree.shown(folder / "op_host"));
        if (!is_own || std::any_of(ops.begin(), ops.end(), is_same)) continue;
        if (op.socs.empty())
          op.doubts.push_back({Topic::soc, "it has no AddConfig, so its SoCs are unknown"});
        ops.push_back(std::move(op));
      }
    } catch (const Error& error) {
      doubts.push_back({Topic::definition, tree.shown(file) + " is not read: " + error.what()});
    }
  }
  return ops;
}

/// What can be told of kernels that have no OpDef.
std::vector<OpDef> implied_op_defs(Context& context, const fs::path& folder) {
  SourceTree& tree = context.tree;
  std::vector<OpDef> ops;
  for (const fs::path& source : kernel_sources(tree, folder)) {
    Doubts repeated_later;
    for (const std::string& entry :
         expanded_entries(tree, source, read_library_options(context, source, repeated_later))) {
      OpDef& op = ops.emplace_back(OpDef{entry, {tree.tokens(source).files().front()}});
      const std::string stem = source.stem();
      op.common = {
          {}, is_usable_name(stem) ? stem : entry, entry, source.lexically_relative(folder / "op_kernel")};
      op.doubts = {
          {Topic::no_definition, "op_host has no OpDef for it, so its SoCs and operands are unknown"}};
      if (same_key(source.extension().native(), ".asc")) break;  // It is compiled whole.
    }
  }
  return ops;
}

void add_unused_files(SourceTree& tree, const fs::path& folder, const std::set<fs::path>& used,
                      Doubts& doubts) {
  for (const fs::path& source : kernel_sources(tree, folder)) {
    if (used.count(source) != 0) continue;
    const std::vector<std::string> entries = expanded_entries(tree, source, {});
    doubts.push_back({Topic::source, tree.shown(source) + " is not drafted: " +
                                         (entries.empty() ? "no entry was found in it"
                                                          : "no SoC uses its entry '" + entries[0] + "'")});
  }
  for (const fs::path& file : tree.files_below(folder)) {
    if (!is_binary_list(file) || used.count(file) != 0 || tree.operator_of(file) != folder) continue;
    doubts.push_back({Topic::operands,
                      tree.shown(file) + " is not read: " +
                          (is_below(file, folder / "op_host/config") ? "it is for no drafted operator and SoC"
                                                                     : "it is not in op_host/config")});
  }
}

}  // namespace

std::vector<KernelDraft> draft_kernels(Context& context, const fs::path& folder) {
  Doubts doubts;
  std::vector<OpDef> ops = declared_op_defs(context.tree, folder, doubts);
  if (ops.empty()) ops = implied_op_defs(context, folder);
  std::set<fs::path> used;
  std::vector<KernelDraft> kernels;
  kernels.reserve(ops.size());
  for (const OpDef& op : ops) kernels.push_back(Drafter(context, folder, op, used).draft());

  if (fs::is_directory(folder / "op_kernel")) add_unused_files(context.tree, folder, used, doubts);
  for (KernelDraft& kernel : kernels) name_unread_settings(context, folder, kernel.op_type, kernel.doubts);
  Doubts& owner = kernels.size() == 1 ? kernels[0].doubts : context.notes;
  owner.insert(kernels.size() == 1 ? owner.begin() : owner.end(), doubts.begin(), doubts.end());
  return kernels;
}

}  // namespace kiln::cann
