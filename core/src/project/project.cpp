#include "kiln/project.h"

#include "support/file.h"
#include "support/yaml.h"

namespace kiln {
namespace {

Value list_of(const std::vector<std::string>& texts) {
  return Value::list({texts.begin(), texts.end()});
}

}  // namespace

Project::Project(const std::string& folder) : folder_(real_path(folder.empty() ? "." : folder)) {
  if (!exists(folder_))
    throw Error(ErrorKind::configuration, "cannot use the folder " + folder + ": No such file or directory");
}

Project Project::load(const std::string& path) {
  const std::string file = is_folder(path) ? join_path(path, "kiln.yaml") : path;
  Value document = load_yaml(file);
  check_format(document, 1);
  document.expect_keys({"format", "socs", "defaults", "kernels"});
  if (document["kernels"].items().empty())
    document.fail("the project has no kernels; list them under 'kernels'");

  Project project{std::string(parent_of(file))};
  project.file_ = join_path(project.folder_, name_of(file));
  project.document_ = std::move(document);
  return project;
}

void Project::add(const KernelSpec& kernel) {
  Value node = kernel.settings;
  node.set("name", kernel.name);
  node.set("source", kernel.source);
  if (!kernel.entry.empty()) node.set("entry", kernel.entry);
  if (!kernel.toolchain.empty()) node.set("toolchain", kernel.toolchain);
  Value defines;
  for (const auto& [name, value] : kernel.defines) defines.set(name, value);
  node.set("defines", std::move(defines));
  node.set("include_dirs", list_of(kernel.include_dirs));
  node.set("options", list_of(kernel.options));

  const Value& old = document_["kernels"];
  Value kernels = Value::list({old.items().begin(), old.items().end()});
  kernels.push_back(std::move(node));
  document_.set(old.key().empty() ? "kernels" : old.key(), std::move(kernels));
}

}  // namespace kiln
