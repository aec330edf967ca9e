#include "pch/header_hazards.h"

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

constexpr std::array<LastingPragma, 18> kLastingPragmas = {{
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
}};

std::vector<std::string> pragmas_in(std::string_view text) {
  constexpr std::string_view kDirective = "#pragma";
  std::vector<std::string> pragmas;
  for (std::size_t at = search(text, kDirective); at != npos; at = search(text, kDirective, at + 1)) {
    const std::string_view rest = text.substr(at + kDirective.size());
    pragmas.push_back(join(split(rest.substr(0, rest.find('\n')), " \t\r"), ""));
  }
  return pragmas;
}

bool is_left_in_force(const LastingPragma& kind, const std::vector<std::string>& pragmas) {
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

std::optional<std::string> find_main_file_macro(std::string_view header) {
  for (const char* macro : {"__BASE_FILE__", "__INCLUDE_LEVEL__"}) {
    if (contains(header, macro)) return macro;
  }
  return std::nullopt;
}

bool leaves_a_pragma_in_force(std::string_view preprocessed) {
  const std::vector<std::string> pragmas = pragmas_in(preprocessed);
  return std::any_of(kLastingPragmas.begin(), kLastingPragmas.end(),
                     [&](const LastingPragma& kind) { return is_left_in_force(kind, pragmas); });
}

}  // namespace kiln
