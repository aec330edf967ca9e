#include "support/roots.h"

#include <algorithm>

#include "support/file.h"
#include "support/text.h"

namespace kiln {
namespace {

constexpr char kPlaceholder = '\1';

bool continues_a_name(char c) {
  return is_identifier_char(c) || c == '-' || c == '.' || c == '+';
}

std::string tidy_relative(std::string_view name) {
  while (starts_with(name, "./") || starts_with(name, "/")) name.remove_prefix(1);
  while (ends_with(name, "/")) name.remove_suffix(1);
  return std::string(name == "." ? "" : name);
}

}  // namespace

void Roots::bind(Root root, std::string folder) {
  while (folder.size() > 1 && folder.back() == '/') folder.pop_back();
  folders_[static_cast<std::size_t>(root)] = std::move(folder);
}

std::string Roots::absolute(const Path& path) const {
  return join_path((*this)[path.root], path.name);
}

std::string Roots::spell(const Path& path) const {
  if (path.root != Root::project) return absolute(path);
  if (path.name.empty()) return ".";
  const bool looks_like_a_flag = path.name[0] == '-' || path.name[0] == '@';
  return looks_like_a_flag ? "./" + path.name : path.name;
}

Root Roots::innermost(std::string_view text, bool with_project) const {
  Root best = Root::none;
  for (const Root root : kMovable) {
    const std::string& folder = (*this)[root];
    if ((root == Root::project && !with_project) ||
        folder.size() <= std::max<std::size_t>(1, (*this)[best].size()) || !starts_with(text, folder)) {
      continue;
    }
    if (text.size() == folder.size() || !continues_a_name(text[folder.size()])) best = root;
  }
  return best;
}

Path Roots::below(Root root, std::string_view absolute) const {
  const std::string_view rest = absolute.substr((*this)[root].size());
  if (root == Root::none || (!rest.empty() && rest[0] != '/')) return {Root::none, std::string(absolute)};
  return {root, tidy_relative(rest)};
}

Path Roots::parse(std::string_view spelled) const {
  if (!starts_with(spelled, "/")) return {Root::project, tidy_relative(spelled)};
  return below(innermost(spelled, false), spelled);
}

Path Roots::locate(std::string_view name) const {
  return starts_with(name, "/") ? below(innermost(name, true), name) : parse(name);
}

std::string Roots::abstract(std::string_view text) const {
  // Where each folder, and the placeholder itself, next occurs.
  std::array<std::size_t, kMovable.size() + 1> next{};
  const auto find_from = [&](std::size_t index, std::size_t from) {
    if (index == 0) return text.find(kPlaceholder, from);
    return folders_[index].size() > 1 ? search(text, folders_[index], from) : npos;
  };
  for (std::size_t index = 0; index < next.size(); ++index) next[index] = find_from(index, 0);

  std::string result;
  std::size_t done = 0;
  for (std::size_t at = 0; (at = *std::min_element(next.begin(), next.end())) != npos;) {
    result.append(text.substr(done, at - done));
    // A checkout holds the working folder, and its absolute paths do not follow that folder.
    const Root root = innermost(text.substr(at), (*this)[Root::checkout].empty());
    const bool inside_a_path = at > 0 && continues_a_name(text[at - 1]) && (at < 2 || text[at - 2] != '-');
    if (text[at] == kPlaceholder || (root != Root::none && !inside_a_path)) {
      result.append({kPlaceholder, static_cast<char>('0' + static_cast<int>(root))});
      done = at + std::max<std::size_t>(1, (*this)[root].size());
    } else {
      result += text[at];
      done = at + 1;
    }
    for (std::size_t index = 0; index < next.size(); ++index) {
      if (next[index] < done) next[index] = find_from(index, done);
    }
  }
  return result.append(text.substr(done));
}

std::string Roots::concrete(std::string_view text) const {
  std::string result;
  for (std::size_t at = 0; (at = text.find(kPlaceholder)) != npos && at + 1 < text.size();) {
    const auto index = static_cast<std::size_t>(text[at + 1] - '0');
    result.append(text.substr(0, at));
    result.append(index == 0 || index >= folders_.size() ? std::string(1, kPlaceholder) : folders_[index]);
    text.remove_prefix(at + 2);
  }
  return result.append(text);
}

std::string spell(const Arg& arg, const Roots& roots) {
  return arg.kind == Arg::Kind::literal ? arg.text : arg.text + roots.spell(arg.path);
}

}  // namespace kiln
