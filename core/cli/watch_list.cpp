#include "cli/watch_list.h"

#include <algorithm>

#include "cli/result_files.h"
#include "gnu/depfile.h"
#include "support/file.h"
#include "support/text.h"

namespace kiln::cli {
namespace {

/// Make's functions know no quoting.
bool is_plain_word(std::string_view path) {
  return std::all_of(path.begin(), path.end(), [](char c) {
    return is_identifier_char(c) || contains("/.-+@", {&c, 1});
  });
}

}  // namespace

std::vector<std::string> watch_list(const Report::Inputs& inputs, const std::vector<std::string>& written) {
  std::set<std::string> folders = inputs.folders;
  for (const std::string& path : written) {
    if (!path.empty()) folders.erase(std::string(parent_of(real_path(path))));
  }
  std::vector<std::string> list(inputs.files.begin(), inputs.files.end());
  list.insert(list.end(), folders.begin(), folders.end());
  return list;
}

RerunSignal::RerunSignal(std::string depfile, std::string stamp, const Environment& environment)
    : depfile_(std::move(depfile)),
      stamp_(std::move(stamp)),
      is_run_by_make_(!environment["MAKELEVEL"].empty()) {
  if (!is_file(stamp_)) return;
  if (size_of_file(stamp_) != 0)
    throw Error(ErrorKind::configuration,
                stamp_ + " is not empty, so it is no stamp of kiln's; give --stamp another name");
  remove_tree(stamp_);
}

/// An edit made during the build is older than the stamp, so times alone would miss it.
bool RerunSignal::may_be_stale(const BuildResult& result) const {
  const Report::Inputs& inputs = result.report.inputs;
  const auto is_edited = [&](const std::string& file) { return modification_time(file) >= start_; };
  const auto has_appeared = [](const auto& folder) {
    return std::any_of(folder.second.begin(), folder.second.end(), exists);
  };
  return !inputs.complete || std::any_of(inputs.files.begin(), inputs.files.end(), is_edited) ||
         std::any_of(result.absent.begin(), result.absent.end(), has_appeared);
}

void RerunSignal::write_depfile(const BuildResult& result, const std::string& output_dir,
                                bool run_again) const {
  const std::string always = depfile_ + ".always";
  Report::Inputs inputs = result.report.inputs;
  // Every build changes the folders that it writes to. Make can look for the very files there instead.
  std::set<std::string> sought;
  for (const std::string& written : {depfile_, stamp_, output_dir}) {
    const auto absent = result.absent.find(std::string(parent_of(real_path(written))));
    if (!is_run_by_make_ || written.empty() || absent == result.absent.end() || !is_plain_word(always) ||
        !std::all_of(absent->second.begin(), absent->second.end(), is_plain_word))
      continue;
    inputs.folders.erase(absent->first);
    sought.insert(absent->second.begin(), absent->second.end());
  }
  std::vector<std::string> targets;
  for (const Report::Binary& binary : result.report.binaries)
    targets.insert(targets.end(), binary.files.begin(), binary.files.end());
  if (!stamp_.empty()) {
    // The stamp stands in for the outputs, so the loss of one must show in its folder.
    for (const std::string& file : targets) inputs.folders.emplace(parent_of(file));
    targets = {stamp_};
  } else if (run_again) {
    inputs.files.insert(always);
  }
  std::string text = depfile_text(targets, watch_list(inputs, {}));
  if (!sought.empty()) {
    for (const std::string& target : targets) text += escape_for_make(target) + " ";
    text += ": $(if $(wildcard " + join(sought, " ") + ")," + always + ")\n" + always + ":\n";
  }
  if (!is_file(depfile_) || try_read_file(depfile_) != text) save(depfile_, text);
}

void RerunSignal::write(const BuildResult& result, const std::string& output_dir) const {
  const bool run_again = may_be_stale(result);
  if (!depfile_.empty()) write_depfile(result, output_dir, run_again);
  if (stamp_.empty() || run_again) return;
  save(stamp_, "");
  touch(stamp_);  // Creating it changed its folder, which may be in the depfile.
}

}  // namespace kiln::cli
