#include "pipeline/publish.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "support/install.h"
#include "support/text.h"

namespace kiln {
namespace {

constexpr std::string_view kListHeader = "kiln published 1\n";

void check_is_no_input(const std::string& file, const RecipeSteps& recipe, const Artifacts& artifacts) {
  for (const Step* step : recipe.steps()) {
    if (!artifacts.was_read_by(*step, file)) continue;
    throw Error(
        ErrorKind::configuration, recipe.binary().unit->where,
        "the kernel reads " + file + ", and would be written there too; choose another output folder");
  }
}

/// Each kernel has a list of what was last published for it, by name below the output folder.
std::string lists_folder(const std::string& output_dir, const std::string& soc) {
  return join_path(output_dir, ".kiln/" + lower(soc));
}

std::vector<std::string_view> names_in(std::string_view list) {
  return split(starts_with(list, kListHeader) ? list.substr(kListHeader.size()) : "", "\n");
}

void remove_with_empty_folders(const std::string& output_dir, const std::string& name) {
  const std::string file = join_path(output_dir, name);
  ::unlink(file.c_str());
  for (std::string folder(parent_of(file));
       folder.size() > output_dir.size() && ::rmdir(folder.c_str()) == 0;)
    folder.resize(parent_of(folder).size());
}

}  // namespace

void publish(RecipeSteps& recipe, Artifacts& artifacts) {
  std::vector<std::string> files;
  std::vector<AtomicFile> copies;
  for (const RecipeSteps::Publication& publication : recipe.publications()) {
    files.push_back(join_path(recipe.binary().output_folder, publication.name));
    std::optional<AtomicFile> copy = artifacts.stage_copy(recipe.artifact_of(publication), files.back());
    if (!copy) continue;
    if (exists(files.back())) check_is_no_input(files.back(), recipe, artifacts);
    copies.push_back(std::move(*copy));
  }
  for (AtomicFile& copy : copies) copy.commit();
  recipe.published = std::move(files);
}

void remove_stale(const std::string& output_dir, const std::vector<PublishedKernel>& kernels) {
  const auto name_below = [&](const std::string& file) {
    return file.substr(join_path(output_dir, "x").size() - 1);
  };
  std::set<std::string> stale;
  std::set<std::string> socs;
  for (const auto& [kernel, layout, is_whole] : kernels) {
    if (!is_whole) continue;
    std::string list(kListHeader);
    for (const std::string& file : kernel.files) list += name_below(file) + "\n";
    const std::string list_file =
        join_path(lists_folder(output_dir, kernel.soc),
                  kernel.kernel + (layout.empty() ? "" : "." + layout) + ".published");
    const std::string old = try_read_file(list_file).value_or("");
    if (old == list) continue;
    for (const std::string_view name : names_in(old)) stale.emplace(name);
    socs.insert(kernel.soc);
    write_file(list_file, list);
  }
  if (stale.empty()) return;

  // A file may have passed from one kernel to another.
  for (const PublishedKernel& published : kernels) {
    for (const std::string& file : published.kernel.files) stale.erase(name_below(file));
  }
  for (const std::string& soc : socs) {
    for (const std::string& list_file : files_in(lists_folder(output_dir, soc), "*.published")) {
      const std::string list = try_read_file(list_file).value_or("");
      for (const std::string_view name : names_in(list)) stale.erase(std::string(name));
    }
  }
  for (const std::string& name : stale) {
    if (!contains(name, "..")) remove_with_empty_folders(output_dir, name);
  }
}

void remove_leftovers(const std::deque<RecipeSteps>& recipes) {
  std::set<std::string> folders;
  for (const RecipeSteps& recipe : recipes) {
    const std::string& work = recipe.binary().scope.roots[Root::work];
    remove_abandoned_temporaries(entries_below(work));
    folders.emplace(parent_of(work));
    for (const RecipeSteps::Publication& publication : recipe.publications())
      folders.emplace(parent_of(join_path(recipe.binary().output_folder, publication.name)));
  }
  for (const std::string& folder : folders) remove_abandoned_temporaries(entries_in(folder));
}

void update_file(const std::string& path, const std::string& text) {
  if (try_read_file(path) != text) write_file(path, text);
}

}  // namespace kiln
