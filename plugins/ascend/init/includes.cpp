#include "ascend/init/includes.h"

#include <algorithm>

#include "ascend/init/macros.h"
#include "util/text.h"

namespace kiln::cann {
namespace {

bool is_file(const fs::path& path) {
  std::error_code unreadable;
  return fs::is_regular_file(path, unreadable);
}

std::ptrdiff_t count_parents(const fs::path& path) {
  return std::count(path.begin(), path.end(), "..");
}

class IncludeFollower {
 public:
  IncludeFollower(SourceTree& tree, const fs::path& folder) : tree_(tree), folder_(folder) {
    result_.folders = {folder / "op_kernel"};
  }

  Includes follow(const std::vector<fs::path>& sources) {
    for (const fs::path& source : sources) follow_source(source);
    return std::move(result_);
  }

 private:
  void follow_source(const fs::path& source) {
    std::set<fs::path> seen;
    for (std::vector<fs::path> pending{source}; !pending.empty();) {
      const fs::path file = std::move(pending.back());
      pending.pop_back();
      if (!seen.insert(fs::canonical(file)).second) continue;
      result_.reached.insert(file);
      for (const Token& token : tree_.tokens(file)) {
        const std::string header = included_name(token);
        if (header.empty()) continue;
        if (const fs::path found = find(header, file, source); !found.empty()) {
          pending.push_back(found);
        } else {
          note_missing(header, tree_.tokens(file).location(token));
        }
      }
    }
  }

  /// Says nothing of a header that looks like one of the toolkit's.
  void note_missing(const std::string& header, const Location& where) {
    const fs::path name = fs::path(header).lexically_normal();
    const fs::path staged = find_staged(name);
    const bool is_an_operators = !staged.empty() && !boost::ends_with(staged.native(), "/" + name.native());
    if (*name.begin() != ".." && !is_an_operators) return;
    const std::string condition = staged.empty() ? "it is needed" : "it means " + tree_.shown(staged);
    add_once(result_.doubts, {Doubt::Topic::header, where.str() + ": found no file for \"" + header +
                                                        "\"; if " + condition + ", add it to 'header_map'"});
  }

  fs::path find(const std::string& header, const fs::path& includer, const fs::path& source) {
    std::vector<fs::path> places{includer.parent_path(), source.parent_path()};
    places.insert(places.end(), result_.folders.begin(), result_.folders.end());
    for (const fs::path& place : places) {
      if (is_file(place / header))
        return fs::weakly_canonical((place / header).parent_path()) / fs::path(header).filename();
    }
    const fs::path name = fs::path(header).lexically_normal();
    if (const auto mapped = result_.header_map.find(name); mapped != result_.header_map.end())
      return mapped->second;
    if (*name.begin() != "..") return add_folder_holding(name);
    const fs::path staged = find_staged(name);
    // In "a/../../b/x.h" the compiler would need a folder "a" in the map.
    const bool is_mappable = !staged.empty() && count_parents(header) == count_parents(name);
    return is_mappable ? result_.header_map[name] = staged : fs::path();
  }

  /// Takes the nearest, leaving out what other operators and the host's side keep for themselves.
  fs::path add_folder_holding(const fs::path& header) {
    for (const fs::path& file : tree_.files_ending_in(header, folder_)) {
      const fs::path place = file.native().substr(0, file.native().size() - header.native().size() - 1);
      const fs::path way = file.lexically_relative(folder_);
      const auto passes = [&](const char* part) {
        return std::find(way.begin(), way.end(), part) != way.end();
      };
      const bool is_shared = place.filename() == "op_kernel" && place.parent_path().filename() == "common";
      if (passes("op_host") && *header.begin() != "op_host") continue;
      if (passes("op_kernel") && !is_below(file, folder_) && !is_shared && !is_library(place, header))
        continue;
      result_.folders.push_back(place);
      return file;
    }
    return {};
  }

  /// Whether a name such as "op_kernel/x.h" is one of a shared folder, and not just the end of an operator's.
  static bool is_library(const fs::path& place, const fs::path& header) {
    const bool names_op_kernel = std::find(header.begin(), header.end(), "op_kernel") != header.end();
    return names_op_kernel &&
           (*header.begin() != "op_kernel" || !fs::exists(place / "op_host") || place.filename() == "common");
  }

  /// The vendor's build copies each NAME/op_kernel to NAME, side by side, and then compiles the copies. So
  /// "../NAME/x.h" is NAME/op_kernel/x.h, wherever NAME is. Shared folders are copied as they are.
  fs::path find_staged(const fs::path& header) const {
    auto part = std::find_if(header.begin(), header.end(), [](const fs::path& name) { return name != ".."; });
    if (part == header.end()) return {};
    const fs::path name = *part;
    fs::path rest;
    while (++part != header.end()) rest /= *part;
    if (rest.empty()) return {};
    for (const fs::path& tail : {name / "op_kernel" / rest, name / rest}) {
      if (is_file(folder_.parent_path() / tail)) return folder_.parent_path() / tail;
      const std::vector<fs::path> files = tree_.files_ending_in(tail, folder_);
      if (!files.empty()) return files.front();
    }
    return {};
  }

  SourceTree& tree_;
  const fs::path& folder_;
  Includes result_;
};

}  // namespace

Includes follow_includes(SourceTree& tree, const fs::path& operator_folder,
                         const std::vector<fs::path>& sources) {
  return IncludeFollower(tree, operator_folder).follow(sources);
}

}  // namespace kiln::cann
