#include "ascend/init/unread_settings.h"

#include <algorithm>

#include "util/text.h"

namespace kiln::cann {
namespace {

/// Whether the folder has an operator of this type too, as a repository's experimental/ may.
bool has_type(const SourceTree& tree, const fs::path& folder, const std::string& op_type) {
  if (folder.empty()) return false;
  const std::string name = util::folded(op_type);
  const std::vector<fs::path> files = tree.files_below(folder);
  return util::folded(folder.filename().native()) == name ||
         std::any_of(files.begin(), files.end(), [&](const fs::path& file) {
           return util::folded(file.stem().native()) == name + "def";
         });
}

enum class Concern { none, this_operator, any_operator };

/// Whom a call may concern that does not belong to the operator's own folder.
Concern concern_of(const SourceTree& tree, const SettingCall& call, const std::string& op_type) {
  const std::optional<CMakeWord> name = named_operator(*call.setting);
  // One that names no operator is for the folder that runs it.
  if (!name) return call.owner.empty() && !is_cmake_list(call.file) ? Concern::any_operator : Concern::none;
  const bool is_open = boost::contains(name->text, "$");
  // A helper is most likely given the name by its caller.
  for (const CMakeWord& word : is_open && !call.is_direct() ? call.command->arguments : CMakeWords{*name}) {
    if (same_key(word.text, "ALL")) return Concern::any_operator;
    if (util::folded(word.text) == util::folded(op_type))
      return has_type(tree, call.owner, op_type) ? Concern::none : Concern::this_operator;
  }
  // Another operator names its own open calls in its TODOs.
  return (is_open || !name->is_known) && call.owner.empty() ? Concern::any_operator : Concern::none;
}

std::string describe(const SourceTree& tree, const SettingCall& call, bool is_own) {
  const std::string place = place_of(tree, call.file, *call.command) + ": " + call.command->name;
  if (call.is_direct() && is_cmake_list(call.file) && !is_own)
    return place + " may reach beyond its own folder, but is not read for the operators elsewhere";
  return (call.is_direct() ? tree.shown(call.file) : place) + " has settings for kernels, but is not read";
}

}  // namespace

void name_unread_settings(Context& context, const fs::path& operator_folder, const std::string& op_type,
                          Doubts& doubts) {
  const SourceTree& tree = context.tree;
  const fs::path host = operator_folder / "op_host";
  const fs::path kernel = operator_folder / "op_kernel";
  for (const SettingCall& call : context.setting_calls) {
    if (!is_kernel_command(call.setting->name)) continue;
    const bool is_own = call.owner.native() == operator_folder.native();
    const Concern concern = is_own ? Concern::this_operator : concern_of(tree, call, op_type);
    if (concern == Concern::none || call.is_on_the_way_to(host) || call.is_on_the_way_to(kernel) ||
        !(is_own || call.is_in_build_of(operator_folder)))
      continue;
    add_once(concern == Concern::this_operator ? doubts : context.notes,
             {Doubt::Topic::setting, describe(tree, call, is_own)});
  }
  for (const fs::path& file : context.cmake.unreadable())
    add_once(
        is_below(file, operator_folder) ? doubts : context.notes,
        {Doubt::Topic::setting, tree.shown(file) + " may have settings for kernels, but cannot be read"});
}

}  // namespace kiln::cann
