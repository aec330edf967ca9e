#include <algorithm>
#include <set>

#include "ascend/init/project_text.h"
#include "ascend/init/summary.h"
#include "util/text.h"

namespace kiln::cann {
namespace {

void name_uniquely(std::vector<KernelDraft>& kernels) {
  std::set<std::string> names;
  for (KernelDraft& kernel : kernels) {
    if (kernel.socs.empty()) continue;
    kernel.name = kernel.op_type;
    for (int number = 2; !names.insert(boost::to_lower_copy(kernel.name)).second; ++number)
      kernel.name = kernel.op_type + "_" + std::to_string(number);
    if (kernel.name != kernel.op_type)
      kernel.doubts.push_back(
          {Doubt::Topic::duplicate, "an earlier kernel has the same operator type; keep one of them"});
  }
}

/// A folder that cannot be read stops only itself.
std::vector<KernelDraft> try_to_draft(Context& context, const fs::path& folder) {
  try {
    return draft_kernels(context, folder);
  } catch (const std::runtime_error& error) {
    return {{folder.filename(),
             context.tree.shown(folder),
             {},
             {{Doubt::Topic::source, std::string("it is left out: ") + error.what()}}}};
  }
}

class OperatorDrafter : public ProjectDrafter {
 public:
  std::string looks_for() const override {
    return "Ascend C operators, which keep their source in an op_kernel folder";
  }

  Result draft(const std::string& sources, const std::string& project,
               const FindProfile& profile) const override {
    try {
      SourceTree tree(sources, project);
      const Chips chips{profile};
      Context context{tree, chips};
      std::vector<fs::path> folders = tree.operator_folders();
      // The first of a type gets the plain name.
      std::stable_partition(folders.begin(), folders.end(),
                            [&](const fs::path& folder) { return !tree.is_experimental(folder); });
      std::vector<KernelDraft> kernels;
      for (const fs::path& folder : folders) {
        for (KernelDraft& kernel : try_to_draft(context, folder)) kernels.push_back(std::move(kernel));
      }
      name_uniquely(kernels);
      return {write_project(kernels, context.notes),
              summarize_drafts(kernels, context.notes.size(), tree.passed_over())};
    } catch (const fs::filesystem_error& error) {
      throw Error(ErrorKind::io, error.what());
    }
  }
};

}  // namespace
}  // namespace kiln::cann

KILN_PLUGIN(ProjectDrafter, kiln::cann::OperatorDrafter);
