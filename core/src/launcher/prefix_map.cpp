#include "launcher/prefix_map.h"

#include <algorithm>

#include "gnu/compiler_line.h"
#include "support/file.h"
#include "support/text.h"

namespace kiln {
namespace {

std::vector<PrefixMap> prefix_maps_in(const Args& args) {
  std::vector<PrefixMap> maps;
  for (const Arg& arg : args) {
    if (const std::optional<PrefixMap> map = parse_prefix_map(arg.text)) maps.push_back(*map);
  }
  return maps;
}

std::string_view folder_of(const PrefixMap& map) {
  return map.from.substr(0, map.from.find_last_not_of('/') + 1);
}

}  // namespace

std::string widened_by_prefix_maps(std::string checkout, const Args& args) {
  for (const PrefixMap& map : prefix_maps_in(args)) {
    if (!folder_of(map).empty() && is_within(checkout, folder_of(map))) checkout = folder_of(map);
  }
  return checkout;
}

bool prefix_maps_tie_to(const std::string& checkout, const Args& args) {
  const std::vector<PrefixMap> maps = prefix_maps_in(args);
  const bool is_covered = std::any_of(maps.begin(), maps.end(), [&](const PrefixMap& map) {
    return map.applies_to_debug && map.from == checkout;
  });
  const std::string_view top = std::string_view(checkout).substr(0, checkout.find('/', 1));
  return std::any_of(maps.begin(), maps.end(), [&](const PrefixMap& map) {
    // A map goes by text, so one for /src/a also renames /src/abc.
    const auto is_cut = [&](std::string_view path) {
      return starts_with(path, map.from) && (folder_of(map).empty() || !is_within(path, map.from));
    };
    // Clang splits a path where it parts from the working folder's new name.
    const bool may_split = !is_covered && is_within(map.to, top);
    return is_cut(checkout) || may_split || std::any_of(args.begin(), args.end(), [&](const Arg& arg) {
             return starts_with(arg.path.name, "/") && is_cut(arg.path.name);
           });
  });
}

bool maps_debug_paths(const Args& args) {
  const std::vector<PrefixMap> maps = prefix_maps_in(args);
  return std::any_of(maps.begin(), maps.end(), [](const PrefixMap& map) { return map.applies_to_debug; });
}

}  // namespace kiln
