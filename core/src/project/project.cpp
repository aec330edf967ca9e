#include "kiln/project.h"

#include <filesystem>

#include "support/yaml.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

Value list_of(const std::vector<std::string>& texts) {
  return Value::list({texts.begin(), texts.end()});
}

}  // namespace

Project::Project(const std::string& folder) {
  std::error_code error;
  folder_ = fs::canonical(folder.empty() ? "." : folder, error);
  if (error)
    throw Error(ErrorKind::configuration, "cannot use the folder " + folder + ": " + error.message());
}

Project Project::load(const std::string& path) {
  std::error_code ignored;
  const fs::path file = fs::is_directory(path, ignored) ? fs::path(path) / "kiln.yaml" : fs::path(path);
  Value document = load_yaml(file);
  check_format(document, 1);
  document.expect_keys({"format", "socs", "defaults", "kernels"});
  if (document["kernels"].items().empty())
    document.fail("the project has no kernels; list them under 'kernels'");

  Project project(file.parent_path());
  project.file_ = project.folder_ / file.filename();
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
