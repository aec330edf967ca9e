#include "jit/failed_work.h"

#include <map>

#include "support/text.h"

namespace kiln {
namespace {

void remove_all_but_the_latest(const std::string& parent) {
  constexpr std::size_t kMostKept = 100;
  std::multimap<std::chrono::system_clock::time_point, std::string> folders;
  for (std::string& folder : entries_in(parent))
    folders.emplace(modification_time(folder), std::move(folder));
  for (; folders.size() > kMostKept; folders.erase(folders.begin())) remove_tree(folders.begin()->second);
}

/// Empty if the cache cannot be written.
std::string copy_into_cache(const std::string& work, const Store& store, const Digest& request) {
  std::string folder = join_path(store.folder_of_failed_work(), request.hex());
  const mode_t folder_mode = store.settings().group_access ? 0770 : 0700;
  try {
    make_folders(folder, folder_mode);
    touch(folder);
    for (const std::string& path : entries_below(work)) {
      const std::string copy = folder + path.substr(work.size());
      is_folder(path) ? make_folders(copy, folder_mode)
                      : write_file(copy, read_file(path), store.file_mode());
    }
  } catch (const Error&) {
    return {};
  }
  remove_all_but_the_latest(store.folder_of_failed_work());
  return folder;
}

}  // namespace

Error keep_failed_work(const Error& error, TemporaryFolder& work, const Store* store, const Digest& request) {
  const std::string folder = store != nullptr ? copy_into_cache(work.path(), *store, request) : "";
  if (folder.empty()) {
    work.keep();
    return error;
  }
  const auto moved = [&](std::string text) {
    replace_all(text, work.path(), folder);
    return text;
  };
  std::vector<std::string> command = error.command();
  for (std::string& word : command) word = moved(std::move(word));
  return {error.kind(), moved(error.what()), moved(error.output()), std::move(command)};
}

}  // namespace kiln
