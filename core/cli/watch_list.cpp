#include "cli/watch_list.h"

#include <algorithm>

#include "cli/console.h"
#include "gnu/depfile.h"
#include "support/file.h"

namespace kiln::cli {

std::vector<std::string> watch_list(const Report::Inputs& inputs, const std::vector<std::string>& written) {
  std::set<std::string> folders = inputs.folders;
  for (const std::string& path : written) {
    if (!path.empty()) folders.erase(std::string(parent_of(real_path(path))));
  }
  std::vector<std::string> list(inputs.files.begin(), inputs.files.end());
  list.insert(list.end(), folders.begin(), folders.end());
  return list;
}

Watch::Watch(std::string depfile, std::string stamp)
    : depfile_(std::move(depfile)), stamp_(std::move(stamp)) {
  if (!is_file(stamp_)) return;
  if (size_of_file(stamp_) != 0)
    throw Error(ErrorKind::configuration,
                stamp_ + " is not empty, so it is no stamp of kiln's; give --stamp another name");
  remove_tree(stamp_);
}

/// An edit made during the build is older than the stamp, so times alone would miss it.
bool Watch::may_be_stale(const Report::Inputs& inputs) const {
  return !inputs.complete ||
         std::any_of(inputs.files.begin(), inputs.files.end(),
                     [&](const std::string& file) { return modification_time(file) >= start_; });
}

void Watch::write(const Report& report, const std::string& output_dir) const {
  const bool run_again = may_be_stale(report.inputs);
  Report::Inputs inputs = report.inputs;
  std::vector<std::string> targets;
  for (const Report::Binary& binary : report.binaries)
    targets.insert(targets.end(), binary.files.begin(), binary.files.end());
  if (!stamp_.empty()) {
    // The stamp stands in for the outputs, so the loss of one must show in its folder.
    for (const std::string& file : targets) inputs.folders.emplace(parent_of(file));
    targets = {stamp_};
  } else if (run_again) {
    inputs.files.insert(depfile_ + ".always");
  }
  if (!depfile_.empty())
    save(depfile_, depfile_text(targets, watch_list(inputs, {depfile_, stamp_, output_dir})));
  if (!stamp_.empty() && !run_again) save(stamp_, "");
}

}  // namespace kiln::cli
