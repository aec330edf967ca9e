#include "ascend/init/source_tree.h"

#include <algorithm>
#include <set>

#include "kiln/value.h"
#include "util/bytes.h"
#include "util/text.h"

namespace kiln::cann {
namespace {

bool is_cxx(const fs::path& file) {
  const std::string extension = file.extension().string();
  const auto is_it = [&](std::string_view known) { return same_key(extension, known); };
  return is_it(".h") || is_it(".hpp") || is_it(".cpp") || is_it(".cc");
}

std::ptrdiff_t shared_depth(const fs::path& a, const fs::path& b) {
  return std::distance(a.begin(), std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first);
}

bool is_below(const fs::path& file, const fs::path& folder) {
  return boost::starts_with(file.native(), folder.native() + "/");
}

std::vector<std::string> quoted_includes(const Tokens& source) {
  std::vector<std::string> headers;
  for (const Token& token : source) {
    if (token.kind != Token::Kind::directive) continue;
    const Tokens line(token.text.substr(1), "");
    if (line.begin()->is("include") && line.begin()[1].kind == Token::Kind::string) {
      headers.push_back(string_value(line.begin()[1]));
    }
  }
  return headers;
}

}  // namespace

SourceTree::SourceTree(const fs::path& root, fs::path project) : project_(std::move(project)) {
  for (fs::recursive_directory_iterator at(root, fs::directory_options::skip_permission_denied), end;
       at != end; ++at) {
    const fs::path& path = at->path();
    std::error_code unreadable;
    if (path.filename().native()[0] == '.' ||
        (at->is_directory(unreadable) && fs::exists(path / "CMakeCache.txt", unreadable))) {
      at.disable_recursion_pending();
    } else if (path.filename() == "op_kernel") {
      operator_folders_.push_back(path.parent_path());
    } else if (is_cxx(path) && at->is_regular_file(unreadable)) {
      files_.push_back(path);
    }
  }
  std::sort(files_.begin(), files_.end());
  std::sort(operator_folders_.begin(), operator_folders_.end());
}

std::vector<fs::path> SourceTree::files_below(const fs::path& folder) const {
  std::vector<fs::path> files;
  std::copy_if(files_.begin(), files_.end(), std::back_inserter(files),
               [&](const fs::path& file) { return is_below(file, folder); });
  return files;
}

std::string SourceTree::shown(const fs::path& path) const {
  return path.lexically_relative(project_).string();
}

const std::string& SourceTree::text(const fs::path& file) {
  if (const auto known = texts_.find(file); known != texts_.end()) return known->second;
  return texts_[file] = util::read_file(file);
}

const Tokens& SourceTree::tokens(const fs::path& file) {
  return tokens_.try_emplace(file, text(file), shown(file)).first->second;
}

/// The nearest folder that has `header`, leaving out what other operators and tests keep for themselves.
fs::path SourceTree::folder_holding(const std::string& header, const fs::path& user) const {
  const std::string tail = "/" + header;
  fs::path best;
  for (const fs::path& file : files_) {
    const std::string& name = file.native();
    if (name.size() <= tail.size() || !boost::ends_with(name, tail)) continue;
    const fs::path folder = name.substr(0, name.size() - tail.size());
    const fs::path way = folder.lexically_relative(user);
    const bool is_foreign = std::any_of(way.begin(), way.end(), [&](const fs::path& part) {
      return part == "test" || part == "tests" || part == "op_host" ||
             (part == "op_kernel" && !is_below(folder, user));
    });
    if (!is_foreign && (best.empty() || shared_depth(folder, user) > shared_depth(best, user))) best = folder;
  }
  return best;
}

std::vector<fs::path> SourceTree::include_folders(const fs::path& folder, std::vector<fs::path> sources) {
  std::vector<fs::path> folders{folder / "op_kernel"};
  std::set<fs::path> seen;
  while (!sources.empty()) {
    const fs::path file = std::move(sources.back());
    sources.pop_back();
    if (!seen.insert(fs::canonical(file)).second) continue;
    for (const std::string& header : quoted_includes(tokens(file))) {
      const auto has_header = [&](const fs::path& place) {
        std::error_code unreadable;
        return fs::is_regular_file(place / header, unreadable);
      };
      fs::path place = file.parent_path();
      if (!has_header(place)) {
        const auto known = std::find_if(folders.begin(), folders.end(), has_header);
        place = known != folders.end() ? *known : folder_holding(header, folder);
        if (place.empty()) continue;
        if (known == folders.end()) folders.push_back(place);
      }
      sources.push_back(place / header);
    }
  }
  return folders;
}

}  // namespace kiln::cann
