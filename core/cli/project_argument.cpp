#include "cli/project_argument.h"

#include <algorithm>

#include "cli/misspellings.h"
#include "support/file.h"
#include "support/install.h"
#include "support/text.h"

namespace kiln::cli {
namespace {

constexpr const char* kProjectFile = "kiln.yaml";

std::string advice_for_a_source(const std::string& path) {
  const std::string stem(stem_of(path));
  return path +
         " is a source file, and kiln builds projects; list it in a kiln.yaml, and run 'kiln build':\n" +
         "  socs: [host]    # 'kiln socs' lists the chips\n  kernels:\n    - name: " +
         (is_identifier(stem) ? stem : "MyKernel") + "\n      source: " + path +
         "\nnote: 'kiln new DIR' writes a whole example, and 'kiln cc' runs one compile through the cache";
}

/// "; did you mean" a project file or a project's folder beside `path`; empty if none is near.
std::string suggest_neighbour(const std::string& path) {
  const std::string folder(parent_of(path));
  std::vector<std::string> names;
  for (const std::string& entry : files_in(folder.empty() ? "." : folder, "*")) {
    if (matches("*.y*ml", lower(name_of(entry))) || is_file(join_path(entry, kProjectFile)))
      names.emplace_back(name_of(entry));
  }
  // All YAML files end alike, so only their stems are compared.
  for (const std::string& name : names) {
    if (starts_with(suggest(stem_of(path), {stem_of(name)}), "; did"))
      return "; did you mean '" + join_path(folder, name) + "'?";
  }
  return "";
}

std::string advice_for_a_folder(const std::string& file) {
  const std::string folder = real_path(std::string(parent_of(absolute_path(file))));
  std::vector<std::string> nearby = files_in(folder, "*");
  for (std::string_view above = folder; above.size() > 1;) nearby.emplace_back(above = parent_of(above));
  const auto project = std::find_if(nearby.begin(), nearby.end(), [](const std::string& place) {
    return is_file(join_path(place, kProjectFile));
  });
  const std::string neighbour = suggest_neighbour(file);
  return "there is no kiln.yaml in " + folder + neighbour +
         (neighbour.empty() ? "" : "\nnote: give kiln its name as an argument, or rename it") +
         (project == nearby.end() ? "" : "\nnote: there is one in " + *project + "; give kiln that folder") +
         "\nnote: 'kiln new DIR' starts a project, and 'kiln init' drafts a kiln.yaml for existing kernels";
}

/// For a word that is the name or the source of a kernel of this folder's project.
std::string suggest_kernel_option(const std::string& word) {
  try {
    const Project project = Project::load(kProjectFile);
    for (const Value& kernel : project.document()["kernels"].items()) {
      const std::string& name = kernel.at("name").text();
      if (name == word || (kernel["source"] && is_same_file(kernel["source"].text(), word)))
        return "; did you mean '--kernel " + name + "'?";
    }
  } catch (const Error&) {
    // With no project here, or a broken one, there is no kernel to suggest.
  }
  return "";
}

}  // namespace

bool is_source_name(const std::string& path) {
  const std::string extension = " " + lower(extension_of(path)) + " ";
  return gnu::is_source_of_any_language(path) ||
         contains(" .cce .asc .aicpu .h .hpp .hxx .cuh .inc .inl .s ", extension);
}

Project load_project(const std::string& path, bool may_follow_a_list) {
  const std::string file = is_folder(path) ? join_path(path, kProjectFile) : path;
  if (!is_source_name(file) && (exists(file) || is_link(file))) return Project::load(path);
  if (name_of(file) == kProjectFile && is_folder(std::string(parent_of(absolute_path(file)))))
    throw Error(ErrorKind::configuration, advice_for_a_folder(file));
  std::string advice = suggest_kernel_option(path);
  if (advice.empty() && is_source_name(file))
    throw Error(ErrorKind::configuration, advice_for_a_source(file));
  if (advice.empty()) advice = suggest_soc_option(path);
  if (advice.empty()) advice = suggest_neighbour(path);
  if (advice.empty() && may_follow_a_list && path.find_first_of("/.") == npos) advice = kCommaAdvice;
  throw Error(ErrorKind::configuration, "'" + path + "' is no project file, nor a folder" + advice);
}

}  // namespace kiln::cli
