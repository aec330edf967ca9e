#include "pipeline/publish.h"

#include <unistd.h>

#include <algorithm>

#include "support/text.h"

namespace kiln {

std::vector<std::string> publish(const RecipeSteps& recipe, const Executor::Chain& chain,
                                 StepRunner& runner) {
  std::vector<std::string> files;
  std::vector<AtomicFile> copies;
  for (const RecipeSteps::Publication& publication : recipe.publications()) {
    Artifact* artifact = chain.artifact(publication.file);
    if (artifact == nullptr)
      throw Error(ErrorKind::toolchain,
                  "the toolchain publishes " + publication.file.name + ", which no step makes");
    files.push_back(join_path(recipe.binary().output_folder, publication.name));
    if (std::optional<AtomicFile> copy = runner.stage_copy(*artifact, files.back()))
      copies.push_back(std::move(*copy));
  }
  for (AtomicFile& copy : copies) copy.commit();
  return files;
}

void remove_stale(const std::string& output_dir, const Report::Binary& kernel, const std::string& layout) {
  const std::string header = "kiln published 1";
  std::vector<std::string> lines = {header};
  for (const std::string& file : kernel.files)
    lines.push_back(file.substr(join_path(output_dir, "x").size() - 1));
  const std::string list = join_path(output_dir, ".kiln/" + lower(kernel.soc) + "/" + kernel.kernel +
                                                     (layout.empty() ? "" : "." + layout) + ".published");
  const std::string old = try_read_file(list).value_or("");
  const std::string text = join(lines, "\n") + "\n";
  if (old == text) return;
  for (const std::string_view name :
       split(starts_with(old, header + "\n") ? std::string_view(old) : "", "\n")) {
    if (contains(name, "..") || std::find(lines.begin(), lines.end(), name) != lines.end()) continue;
    const std::string file = join_path(output_dir, name);
    ::unlink(file.c_str());
    // Folders that it leaves empty go too.
    for (std::string folder(parent_of(file));
         folder.size() > output_dir.size() && ::rmdir(folder.c_str()) == 0;) {
      folder.resize(parent_of(folder).size());
    }
  }
  write_file(list, text);
}

void update_file(const std::string& path, const std::string& text) {
  if (try_read_file(path) != text) write_file(path, text);
}

}  // namespace kiln
