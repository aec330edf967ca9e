#include "ascend/init/source_tree.h"

#include <algorithm>

#include "ascend/init/macros.h"
#include "util/bytes.h"
#include "util/text.h"

namespace kiln::cann {
namespace {

bool is_one_of(const fs::path& name, std::initializer_list<std::string_view> names) {
  return std::any_of(names.begin(), names.end(), [&](auto known) { return same_key(name.native(), known); });
}

std::ptrdiff_t shared_depth(const fs::path& a, const fs::path& b) {
  return std::distance(a.begin(), std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first);
}

fs::path repository_of(const fs::path& root) {
  std::error_code unreadable;
  for (fs::path folder = root; folder.has_relative_path(); folder = folder.parent_path()) {
    if (fs::is_directory(folder / kRepositorySettings, unreadable)) return folder;
  }
  return root;
}

/// A folder that the user has named is never taken for a test's.
bool belongs_to_tests(const fs::path& path, const fs::path& root) {
  const auto below_root = std::mismatch(path.begin(), path.end(), root.begin(), root.end()).first;
  return std::any_of(below_root, path.end(), [](const fs::path& part) {
    return is_one_of(part, {"test", "tests", "ut", "st", "unittest", "unittests", "unit_test", "unit_tests",
                            "testcase", "testcases", "gtest"});
  });
}

}  // namespace

bool is_below(const fs::path& path, const fs::path& folder) {
  return boost::starts_with(path.native(), (folder / "").native());
}

bool is_arch_folder(const std::string& name) {
  return name.size() > 4 && boost::starts_with(name, "arch") &&
         name.find_first_not_of("0123456789", 4) == std::string::npos;
}

bool is_source(const fs::path& file) {
  return is_one_of(file.extension(), {".cpp", ".cc", ".cxx", ".asc"});
}

bool is_source_or_header(const fs::path& file) {
  return is_source(file) || is_one_of(file.extension(), {".h", ".hpp"});
}

SourceTree::SourceTree(const fs::path& root, fs::path project)
    : top_(repository_of(root)), project_(std::move(project)) {
  for (fs::recursive_directory_iterator at(top_, fs::directory_options::skip_permission_denied), end;
       at != end; ++at) {
    const fs::path& path = at->path();
    std::error_code unreadable;
    const bool is_folder = at->is_directory(unreadable);
    const bool leads_to_root = is_folder && is_below(root / "", path);
    const bool is_link_below_root = is_folder && at->is_symlink(unreadable) && is_below(path, root);
    if (!leads_to_root && (path.filename().native()[0] == '.' ||
                           (is_folder && fs::exists(path / "CMakeCache.txt", unreadable)))) {
      at.disable_recursion_pending();
    } else if (belongs_to_tests(path, root)) {
      if (path.filename() == "op_kernel" && is_below(path, root)) ++passed_over_.test_folders;
    } else if (is_link_below_root && !is_below(fs::canonical(path) / "", fs::canonical(root))) {
      passed_over_.links.push_back(shown(path));
    } else if (is_folder && path.filename() == "op_kernel_aicpu") {
      if (is_below(path, root)) ++passed_over_.aicpu_folders;
    } else if (is_folder && (path.filename() == "op_kernel" || path.filename() == "op_host")) {
      if (is_below(path, root)) operator_folders_.push_back(path.parent_path());
    } else if (at->is_regular_file(unreadable)) {
      files_.push_back(path);
    }
  }
  std::sort(files_.begin(), files_.end());
  for (const fs::path& file : files_) files_by_name_.emplace(file.filename(), file);
  std::sort(operator_folders_.begin(), operator_folders_.end());
  operator_folders_.erase(std::unique(operator_folders_.begin(), operator_folders_.end()),
                          operator_folders_.end());
  std::sort(passed_over_.links.begin(), passed_over_.links.end());
  find_loose_sources(root);
}

void SourceTree::find_loose_sources(const fs::path& root) {
  for (const fs::path& file : files_below(root)) {
    try {
      if (is_source(file) && operator_of(file).empty() && boost::contains(text(file), "__global__"))
        passed_over_.loose_sources.push_back(shown(file));
    } catch (const Error&) {
      continue;  // An unreadable file that belongs to no operator is no reason to stop.
    }
  }
}

fs::path SourceTree::operator_of(const fs::path& file) const {
  for (fs::path folder = file.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (std::binary_search(operator_folders_.begin(), operator_folders_.end(), folder)) return folder;
  }
  return {};
}

std::vector<fs::path> SourceTree::files_below(const fs::path& folder) const {
  const auto first = std::lower_bound(files_.begin(), files_.end(), folder);
  return {first,
          std::find_if(first, files_.end(), [&](const fs::path& file) { return !is_below(file, folder); })};
}

std::vector<fs::path> SourceTree::files_ending_in(const fs::path& tail, const fs::path& user) const {
  std::vector<fs::path> files;
  for (auto [at, end] = files_by_name_.equal_range(tail.filename()); at != end; ++at) {
    if (boost::ends_with(at->second.native(), "/" + tail.native())) files.push_back(at->second);
  }
  std::stable_sort(files.begin(), files.end(), [&](const fs::path& a, const fs::path& b) {
    return shared_depth(a, user) > shared_depth(b, user);
  });
  return files;
}

fs::path SourceTree::included_file(const std::string& header, const fs::path& includer) const {
  fs::path beside = (includer.parent_path() / header).lexically_normal();
  std::error_code unreadable;
  if (fs::is_regular_file(beside, unreadable)) return beside;
  const std::vector<fs::path> elsewhere = files_ending_in(header, includer);
  return elsewhere.size() == 1 ? elsewhere.front() : fs::path();
}

std::string SourceTree::shown(const fs::path& path) const {
  return path.lexically_relative(project_).string();
}

const std::string& SourceTree::text(const fs::path& file) {
  const auto known = texts_.find(file);
  return known != texts_.end() ? known->second : texts_[file] = util::read_file(file);
}

const Tokens& SourceTree::tokens(const fs::path& file) {
  return tokens_.try_emplace(file, text(file), shown(file)).first->second;
}

std::string SourceTree::expanded(const fs::path& file, const std::vector<std::string>& defines) {
  const auto find_header = [&](const std::string& header, const Tokens& includer) -> const Tokens* {
    const fs::path found = included_file(header, (project_ / *includer.files().front()).lexically_normal());
    return found.empty() ? nullptr : &tokens(found);
  };
  return expand_macros(tokens(file), find_header, defines);
}

}  // namespace kiln::cann
