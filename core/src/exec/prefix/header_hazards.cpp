#include "exec/prefix/header_hazards.h"

#include <algorithm>
#include <array>

#include "support/text.h"

namespace kiln {
namespace {

/// A pragma that stays in force, which compilers do not all carry over from a precompiled header.
/// The patterns are for its text without spaces.
struct LastingPragma {
  std::string_view sets;
  std::string_view pushes;
  std::string_view pops;
  std::string_view resets;
};

constexpr std::array<LastingPragma, 19> kLastingPragmas = {{
    {"pack(*", "pack(push*", "pack(pop*", "pack()*"},
    {"", "GCCvisibilitypush*", "GCCvisibilitypop*"},
    {"GCCoptimize*", "GCCpush_options*", "GCCpop_options*"},
    {"GCCtarget*", "GCCpush_options*", "GCCpop_options*"},
    {"GCCdiagnosticerror*", "GCCdiagnosticpush*", "GCCdiagnosticpop*"},
    {"", "clangattribute*push*", "clangattribute*pop*"},
    {"float_control*", "float_control(*push*", "float_control(pop*"},
    {"clangoptimizeoff*", "", "", "clangoptimizeon*"},
    {"scalar_storage_order*", "", "", "scalar_storage_orderdefault*"},
    {"clangfp*"},
    {"clangsection*"},
    {"STDC*"},
    {"weak*"},
    {"redefine_extname*"},
    {"ms_struct*"},
    {"optionsalign*"},
    {"align=*"},
    {"ompdeclaretarget", "", "", "ompenddeclaretarget*"},
    {"GCCpoison*"},
}};

std::vector<std::string> pragmas_in(std::string_view text) {
  std::vector<std::string> pragmas;
  for (std::size_t at = search(text, "ragma"); at != std::string_view::npos;
       at = search(text, "ragma", at + 1)) {
    std::string_view rest = text.substr(at + 5, text.find('\n', at) - at - 5);
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(" \t(\"")));
    pragmas.push_back(join(split(rest, " \t\r"), ""));
  }
  return pragmas;
}

bool outlasts_the_file(const LastingPragma& kind, const std::vector<std::string>& pragmas) {
  int depth = 0;
  bool is_set = false;
  for (const std::string& pragma : pragmas) {
    const auto is = [&](std::string_view pattern) { return !pattern.empty() && matches(pattern, pragma); };
    if (is(kind.pushes) || is(kind.pops)) {
      depth += is(kind.pushes) ? 1 : -1;
    } else if (depth == 0 && (is(kind.resets) || is(kind.sets))) {
      is_set = !is(kind.resets);
    }
  }
  return is_set || depth > 0;
}

}  // namespace

std::optional<std::string> find_precompile_hazard(std::string_view text) {
  for (const char* macro : {"__BASE_FILE__", "__INCLUDE_LEVEL__"}) {
    if (contains(text, macro)) return std::string("mentions ") + macro;
  }
  const std::vector<std::string> pragmas = pragmas_in(text);
  const auto outlasts = [&](const LastingPragma& kind) { return outlasts_the_file(kind, pragmas); };
  if (std::any_of(kLastingPragmas.begin(), kLastingPragmas.end(), outlasts))
    return "leaves a #pragma in force";
  return std::nullopt;
}

}  // namespace kiln
