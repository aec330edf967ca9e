#include "exec/written_files.h"

#include <unistd.h>

#include <algorithm>

#include "support/text.h"

namespace kiln {
namespace {

/// Throws Uncacheable.
WrittenFiles::File read_written(const std::string& path, const JobRun& run) {
  if (is_link(path) || (!is_file(path) && !is_folder(path)))
    throw Uncacheable{"it wrote " + path + ", which is no ordinary file"};
  if (is_folder(path)) {
    for (const std::string& entry : entries_in(path)) {
      if (run.record.left_behind.count(entry) == 0) throw Uncacheable{"kiln did not see what wrote " + entry};
    }
    return {path, true};
  }
  std::optional<std::string> contents = try_read_file(path);
  if (!contents) throw Uncacheable{"kiln cannot read " + path};
  // Clang refuses a precompiled header whose sources have other times than it holds.
  const auto leaves_out_times = [](const Arg& arg) { return arg.text == "-fno-pch-timestamp"; };
  if (starts_with(*contents, "CPCH") && std::none_of(run.args.begin(), run.args.end(), leaves_out_times))
    throw Uncacheable{path + " holds the times of its sources; -Xclang -fno-pch-timestamp leaves them out"};
  return {path, false, ::access(path.c_str(), X_OK) == 0, std::move(*contents)};
}

}  // namespace

WrittenFiles WrittenFiles::take(JobRun& run, ProcessResult& process) {
  constexpr std::uint64_t kMostBytes = 512U << 20;
  ToolRecord& record = run.record;
  WrittenFiles written{std::exchange(process.out, {})};
  try {
    if (!record.gap.empty()) throw Uncacheable{"it cannot be watched, because " + record.gap};
    if (!record.appended.empty()) throw Uncacheable{"it appended to " + *record.appended.begin()};
    if (!record.made_if_missing.empty())
      throw Uncacheable{"it may make " + *record.made_if_missing.begin() + " only when that is missing"};
    std::uint64_t bytes = written.out.size();
    for (const std::string& path : record.left_behind) {
      bytes += size_of_file(path);
      if (bytes > kMostBytes) throw Uncacheable{"it wrote more than " + format_size(kMostBytes)};
      written.files.push_back(read_written(path, run));
    }
  } catch (const Uncacheable& refusal) {
    run.obstacle = refusal.reason;
  }
  record.left_behind.clear();
  return written;
}

void WrittenFiles::restore() const {
  std::vector<AtomicFile> staged;
  for (const File& file : files) {
    const bool is_in_the_way = exists(file.path) && !(file.is_folder ? is_folder : is_file)(file.path);
    if (is_in_the_way || is_link(file.path) || !is_folder(std::string(parent_of(file.path))))
      throw Error(ErrorKind::io, file.path + " cannot be replaced by renaming");
    file.is_folder ? make_folders(file.path)
                   : staged.emplace_back(file.path).write(file.contents, file.executable ? 0777 : 0666);
  }
  for (AtomicFile& file : staged) file.commit();
}

}  // namespace kiln
