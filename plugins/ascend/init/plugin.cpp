#include "ascend/init/project_text.h"

namespace kiln::cann {
namespace {

class OperatorImporter : public ProjectImporter {
 public:
  std::string looks_for() const override {
    return "Ascend C operators, which keep their source in an op_kernel folder";
  }

  Draft draft(const std::string& sources, const std::string& project) const override {
    try {
      SourceTree tree(sources, project);
      std::vector<KernelDraft> kernels;
      for (const fs::path& folder : tree.operator_folders()) {
        for (KernelDraft& kernel : draft_kernels(tree, folder)) kernels.push_back(std::move(kernel));
      }
      return write_project(kernels);
    } catch (const fs::filesystem_error& error) {
      throw Error(ErrorKind::io, error.what());
    }
  }
};

}  // namespace
}  // namespace kiln::cann

KILN_PLUGIN(ProjectImporter, kiln::cann::OperatorImporter);
