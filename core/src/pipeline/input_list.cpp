#include "pipeline/input_list.h"

#include <unordered_set>

#include "pipeline/yaml/yaml_steps.h"
#include "support/install.h"
#include "support/shared_library.h"
#include "support/text.h"

namespace kiln {
namespace {

class InputLister {
 public:
  explicit InputLister(const RunContext& context);

  void add(const RecipeSteps& recipe);
  InputList take();

 private:
  void add_profiles();
  void add_footprint(const Digest& blob, const Roots& roots);
  void add_path(const Path& path, const Roots& roots);
  void add_folder(const std::string& folder);
  void add_absence(std::string path);
  void add_links_on_the_way(std::string path);

  const RunContext& context_;
  Report::Inputs inputs_;
  AbsentPaths absent_;
  std::unordered_set<std::string> links_sought_;
  std::unordered_set<std::string> footprints_seen_;
};

InputLister::InputLister(const RunContext& context) : context_(context) {
  inputs_.files.insert(own_binary());
  add_profiles();
}

/// All of them, since a profile that was not used may come to claim a spelling.
void InputLister::add_profiles() {
  for (const std::string& place : search_path(context_.environment, "KILN_PROFILE_PATH", "share/kiln")) {
    add_path({Root::none, place}, {});
    for (const std::string& folder : {place, join_path(place, "socs"), join_path(place, "toolchains")}) {
      add_folder(folder);
      for (std::string& file : files_in(folder, "*.y*ml")) inputs_.files.insert(std::move(file));
    }
  }
}

void InputLister::add(const RecipeSteps& recipe) {
  const BinaryToBuild& binary = recipe.binary();
  const Roots& roots = binary.scope.roots;
  inputs_.files.insert(binary.target->plugin_file);
  if (binary.yaml) {
    for (const YamlSteps::LaterStep& later : binary.yaml->later_steps) {
      if (later.plugin != nullptr) inputs_.files.insert(later.plugin_file);
    }
  }
  for (const Path& file : recipe.files_seen()) add_path(file, roots);
  for (const Step* step : recipe.steps()) {
    for (const auto& input : step->inputs) add_path(*input.first, roots);
    if (step->job() == nullptr) continue;
    add_path(step->job()->program, roots);
    if (step->result) add_footprint(step->result->footprint, roots);
  }
}

void InputLister::add_footprint(const Digest& blob, const Roots& roots) {
  if (!footprints_seen_.insert(encode(blob) + roots[Root::toolkit]).second) return;
  const std::optional<Footprint> footprint = blob ? read_footprint(*context_.store, blob) : std::nullopt;
  inputs_.complete = inputs_.complete && footprint && footprint->gap.empty();
  if (!footprint) return;
  for (const Footprint::File& file : footprint->files) add_path(file.path, roots);
  for (const auto& [path, kind] : footprint->probes) {
    if (!is_found(kind)) add_absence(roots.absolute(path));
    // It may have been asked for only to see that it is there.
    if (kind == FileKind::file) add_path(path, roots);
  }
  for (const Footprint::Listing& listing : footprint->listings) add_folder(roots.absolute(listing.path));
  for (const Footprint::Link& link : footprint->real_paths) add_links_on_the_way(roots.absolute(link.path));
}

/// A link that is turned to an older file shows only in the link's folder.
void InputLister::add_links_on_the_way(std::string path) {
  for (; path.size() > 1 && links_sought_.insert(path).second; path.resize(parent_of(path).size())) {
    if (!is_link(path)) continue;
    add_folder(std::string(parent_of(path)));
    const std::string target = link_target(path);
    add_links_on_the_way(
        starts_with(target, "/") ? target : join_path(real_path(std::string(parent_of(path))), target));
  }
}

void InputLister::add_path(const Path& path, const Roots& roots) {
  std::string file = roots.absolute(path);
  if (path.root == Root::work || inputs_.files.count(file) != 0) return;
  add_links_on_the_way(file);
  if (!is_file(file)) return add_folder(file);
  // Build systems drop "x/.." from a path, which is wrong where x is a link.
  inputs_.files.insert(contains(file, "/../") ? real_path(file) : std::move(file));
}

void InputLister::add_folder(const std::string& folder) {
  if (!is_folder(folder)) return add_absence(folder);
  if (folder.size() > 1) inputs_.folders.insert(real_path(folder));
}

void InputLister::add_absence(std::string path) {
  while (parent_of(path).size() > 1 && !is_folder(std::string(parent_of(path))))
    path.resize(parent_of(path).size());
  if (parent_of(path).size() <= 1) return;
  const std::string folder = real_path(std::string(parent_of(path)));
  absent_[folder].insert(join_path(folder, name_of(path)));
}

InputList InputLister::take() {
  InputList list{std::move(inputs_)};
  for (auto& [folder, paths] : absent_) {
    if (list.inputs.folders.insert(folder).second) list.absent.emplace(folder, std::move(paths));
  }
  return list;
}

}  // namespace

InputList list_inputs(const RecipeRun& run) {
  InputLister inputs(run.context);
  for (const RecipeSteps& recipe : run.recipes) inputs.add(recipe);
  return inputs.take();
}

}  // namespace kiln
