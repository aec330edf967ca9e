#include "pipeline/input_list.h"

#include <unordered_set>

#include "support/install.h"
#include "support/shared_library.h"
#include "support/text.h"

namespace kiln {
namespace {

class InputList {
 public:
  explicit InputList(const RunContext& context);

  void add(const RecipeSteps& recipe);
  Report::Inputs take() { return std::move(inputs_); }

 private:
  void add_profiles();
  void add_footprint(const Digest& blob, const Roots& roots);
  void add_path(const Path& path, const Roots& roots);
  void add_folder(std::string folder);

  const RunContext& context_;
  Report::Inputs inputs_;
  std::unordered_set<std::string> footprints_seen_;
};

InputList::InputList(const RunContext& context) : context_(context) {
  inputs_.files.insert(own_binary());
  add_profiles();
}

/// All of them, since a profile that was not used may come to claim a spelling.
void InputList::add_profiles() {
  for (const std::string& place : search_path(context_.environment, "KILN_PROFILE_PATH", "share/kiln")) {
    add_path({Root::none, place}, {});
    for (const std::string& folder : {place, join_path(place, "socs"), join_path(place, "toolchains")}) {
      add_folder(folder);
      for (std::string& file : files_in(folder, "*.y*ml")) inputs_.files.insert(std::move(file));
    }
  }
}

void InputList::add(const RecipeSteps& recipe) {
  const BinaryToBuild& binary = recipe.binary();
  const Roots& roots = binary.scope.roots;
  inputs_.files.insert(binary.target->plugin_file);
  for (const Path& file : recipe.files_seen()) add_path(file, roots);
  for (const Step* step : recipe.steps()) {
    for (const auto& input : step->inputs) add_path(*input.first, roots);
    if (step->result && step->job() != nullptr) add_footprint(step->result->footprint, roots);
  }
}

void InputList::add_footprint(const Digest& blob, const Roots& roots) {
  if (!footprints_seen_.insert(encode(blob) + roots[Root::toolkit]).second) return;
  const std::optional<Footprint> footprint =
      blob ? decode<Footprint>(context_.store->read_blob(blob).value_or("")) : std::nullopt;
  if (!footprint) {
    inputs_.complete = false;
    return;
  }
  for (const Footprint::File& file : footprint->files) add_path(file.path, roots);
  for (const Footprint::Search& search : footprint->searches) {
    for (const Footprint::Subfolder& subfolder : search.consulted)
      add_folder(join_path(roots.absolute(search.folder), subfolder.name));
  }
}

void InputList::add_path(const Path& path, const Roots& roots) {
  if (path.root == Root::work) return;
  const bool is_on_path = path.root == Root::none && !starts_with(path.name, "/");
  std::string file =
      is_on_path ? context_.environment.find_program(path.name).value_or("") : roots.absolute(path);
  if (file.empty() || inputs_.files.count(file) != 0) return;

  if (!is_file(file)) return add_folder(std::move(file));
  // Build systems drop "x/.." from a path, which is wrong where x is a link.
  inputs_.files.insert(contains(file, "/../") ? real_path(file) : std::move(file));
}

/// A missing folder would appear in the nearest one above it.
void InputList::add_folder(std::string folder) {
  while (folder.size() > 1 && !is_folder(folder)) folder.resize(parent_of(folder).size());
  if (folder.size() > 1) inputs_.folders.insert(real_path(folder));
}

}  // namespace

Report::Inputs list_inputs(const RecipeRun& run) {
  InputList inputs(run.context);
  for (const RecipeSteps& recipe : run.recipes) inputs.add(recipe);
  return inputs.take();
}

}  // namespace kiln
