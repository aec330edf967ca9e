#include "support/filesystem.h"

#include <array>
#include <boost/filesystem/directory.hpp>
#include <boost/filesystem/operations.hpp>
#include <climits>
#include <cstdlib>

#include "kiln/error.h"
#include "support/file.h"
#include "support/text.h"

namespace kiln {
namespace {

namespace fs = boost::filesystem;

fs::file_status status_of(const std::string& path) {
  boost::system::error_code ignored;
  return fs::status(path, ignored);
}

template <typename Iterator>
std::vector<std::string> entries(const std::string& folder) {
  std::vector<std::string> paths;
  boost::system::error_code error;
  for (Iterator entry(folder, error), end; !error && entry != end; entry.increment(error))
    paths.push_back(entry->path().string());
  return paths;
}

}  // namespace

bool exists(const std::string& path) {
  return fs::exists(status_of(path));
}

bool is_file(const std::string& path) {
  return fs::is_regular_file(status_of(path));
}

bool is_folder(const std::string& path) {
  return fs::is_directory(status_of(path));
}

bool is_same_file(const std::string& a, const std::string& b) {
  boost::system::error_code ignored;
  return fs::equivalent(a, b, ignored);
}

bool is_link(const std::string& path) {
  boost::system::error_code ignored;
  return fs::is_symlink(path, ignored);
}

std::uint64_t size_of_file(const std::string& path) {
  boost::system::error_code error;
  const std::uint64_t size = fs::file_size(path, error);
  return error ? 0 : size;
}

std::string working_folder() {
  boost::system::error_code error;
  const fs::path folder = fs::current_path(error);
  if (error)
    throw Error(ErrorKind::io, "the working folder, where relative paths start, is gone: " + error.message());
  return folder.string();
}

std::string absolute_path(const std::string& path) {
  return starts_with(path, "/") ? path : (fs::path(working_folder()) / path).string();
}

/// Boost 1.74's own takes "a/./.." for "a/..", and bundles are stored under these paths.
std::string normal_path(const std::string& path) {
  const bool is_absolute = starts_with(path, "/");
  std::string kept(is_absolute ? "/" : "");
  kept.reserve(path.size());
  for (std::size_t start = 0, end = 0; start < path.size(); start = end + 1) {
    end = std::min(path.find('/', start), path.size());
    const std::string_view part = std::string_view(path).substr(start, end - start);
    const bool has_parts = !kept.empty() && kept != "/";
    if (part == ".." && has_parts && name_of(kept) != "..") {
      kept.resize(parent_of(kept).size());
    } else if (!part.empty() && part != "." && (part != ".." || !is_absolute)) {
      if (has_parts) kept += '/';
      kept += part;
    }
  }
  return kept.empty() && !path.empty() ? "." : std::move(kept);
}

std::string real_path(const std::string& path) {
  // Boost starts again from the root at each link, which a build with nothing to do would feel.
  if (std::array<char, PATH_MAX> real{}; ::realpath(path.c_str(), real.data()) != nullptr) return real.data();
  boost::system::error_code error;
  std::string absolute = absolute_path(path);
  while (starts_with(absolute, "//")) absolute.erase(0, 1);  // Boost takes "//name" for a network's root.
  const fs::path real = fs::weakly_canonical(absolute, error);
  return normal_path(error ? absolute : real.string());
}

std::string link_target(const std::string& path) {
  boost::system::error_code ignored;
  return fs::read_symlink(path, ignored).string();
}

std::vector<std::string> entries_in(const std::string& folder) {
  return entries<fs::directory_iterator>(folder);
}

std::vector<std::string> entries_below(const std::string& folder) {
  return entries<fs::recursive_directory_iterator>(folder);
}

void remove_tree(const std::string& path) {
  boost::system::error_code ignored;
  fs::remove_all(path, ignored);
}

}  // namespace kiln
