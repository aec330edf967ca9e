#include "pch/prefix_effects.h"

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>

#include "pch/prefix_header.h"
#include "support/text.h"

namespace kiln {
namespace {

// The patterns are for a pragma's text without spaces.

/// These act only where they stand, or only silence a warning. A compile that warns is compared with a plain
/// one.
constexpr std::array<std::string_view, 16> kHarmlessPragmas = {"once",
                                                               "GCCsystem_header",
                                                               "clangsystem_header",
                                                               "message*",
                                                               "region*",
                                                               "endregion*",
                                                               "GCCdiagnosticignored*",
                                                               "clangdiagnosticignored*",
                                                               "unroll*",
                                                               "nounroll",
                                                               "GCCunroll*",
                                                               "GCCivdep",
                                                               "clangloop*",
                                                               "ompsimd*",
                                                               "ompparallel*",
                                                               "ompfor*"};

/// Pragmas that are harmless once they have been closed.
struct BracketedPragma {
  std::string_view opens;
  std::string_view closes;
  std::string_view sets = {};  ///< Lasts until the bracket that it is in closes, or else until `resets`.
  std::string_view resets = {};
};

constexpr std::array<BracketedPragma, 7> kBracketedPragmas = {{
    {"GCCdiagnosticpush", "GCCdiagnosticpop"},
    {"clangdiagnosticpush", "clangdiagnosticpop"},
    {"GCCvisibilitypush(*", "GCCvisibilitypop"},
    {"clangattributepush*", "clangattributepop"},
    {"GCCpush_options", "GCCpop_options", "GCCtarget*"},
    {"pack(push*", "pack(pop)", "pack(*", "pack()"},
    // GCC and Clang ignore these. Any other compiler has to pass a trial.
    {"begin_*", "end_*"},
}};

/// The compiler works these out at each use, and so does not list them.
constexpr std::array<std::string_view, 8> kDynamicMacros = {"__FILE__",      "__FILE_NAME__", "__LINE__",
                                                            "__COUNTER__",   "__DATE__",      "__TIME__",
                                                            "__TIMESTAMP__", "_Pragma"};

class Pragmas {
 public:
  void add(std::string_view written) {
    const std::string pragma = join(split(written, " \t\r"), "");
    const auto is = [&](std::string_view pattern) { return !pattern.empty() && matches(pattern, pragma); };
    if (std::any_of(kHarmlessPragmas.begin(), kHarmlessPragmas.end(), is)) return;
    for (std::size_t i = 0; i < kBracketedPragmas.size(); ++i) {
      const BracketedPragma& kind = kBracketedPragmas.at(i);
      Bracket& bracket = brackets_.at(i);
      if (is(kind.opens)) {
        ++bracket.depth;
      } else if (is(kind.closes) && bracket.depth > 0) {
        --bracket.depth;
      } else if (is(kind.sets) && !contains(pragma, "pop")) {
        if (bracket.depth == 0) bracket.is_set = !is(kind.resets);
      } else {
        continue;
      }
      return;
    }
    if (unknown_.empty()) unknown_ = trim(written);
  }

  std::string fault() const {
    if (!unknown_.empty()) return "has a #pragma that is not known to be harmless: " + unknown_;
    const auto is_open = [](const Bracket& bracket) { return bracket.depth > 0 || bracket.is_set; };
    return std::any_of(brackets_.begin(), brackets_.end(), is_open) ? "leaves a #pragma in force" : "";
  }

 private:
  struct Bracket {
    int depth = 0;
    bool is_set = false;
  };

  std::array<Bracket, kBracketedPragmas.size()> brackets_;
  std::string unknown_;
};

/// The macros that the compiler and the command line define.
class InitialMacros {
 public:
  /// GCC defines them afresh after it has loaded a precompiled header. Clang takes them from there.
  explicit InitialMacros(bool may_change) : may_change_(may_change) {}

  /// An empty `definition` stands for #undef.
  void set(std::string_view name, std::string_view definition) {
    if (!is_started_) {
      definition.empty() ? void(initial_.erase(name)) : void(initial_[name] = definition);
    } else if (const auto initial = initial_.find(name); initial != initial_.end()) {
      changed_[name] = !may_change_ && definition != initial->second;
    } else if (std::find(kDynamicMacros.begin(), kDynamicMacros.end(), name) != kDynamicMacros.end() ||
               (definition.empty() && starts_with(name, "__has_") && changed_.count(name) == 0)) {
      changed_[name] = true;
    } else if (starts_with(name, "__has_")) {
      changed_.emplace(name, false);  // Headers define these for compilers that lack them.
    }
  }

  void start() { is_started_ = true; }
  bool are_known() const { return is_started_ && initial_.count("__cplusplus") != 0; }

  std::string fault() const {
    for (const auto& [name, is_changed] : changed_) {
      if (is_changed) return "changes the macro " + std::string(name) + ", which the compiler starts with";
    }
    return {};
  }

 private:
  bool may_change_;
  bool is_started_ = false;
  std::unordered_map<std::string_view, std::string_view> initial_;
  std::map<std::string_view, bool> changed_;
};

}  // namespace

PrefixEffects::PrefixEffects(std::string_view preprocessed, std::size_t includes, bool is_clang) {
  InitialMacros macros(is_clang);
  Pragmas pragmas;
  std::size_t marks = 0;
  for (const std::string_view raw : split(preprocessed, "\n")) {
    const std::string_view line = trim(raw);
    if (!starts_with(line, "#")) continue;
    const std::string_view directive = line.substr(0, line.find(' '));
    const std::string_view rest = trim(line.substr(directive.size()));
    if (line == PrefixHeader::kStartLine) {
      macros.start();
    } else if (line == PrefixHeader::kMarkLine) {
      const std::string now = macros.fault().empty() ? pragmas.fault() : macros.fault();
      if (now.empty()) culprit = marks;
      if (now.empty() || fault.empty()) fault = now;
      if (marks++ == includes) break;
    } else if (directive == "#define" || directive == "#undef") {
      macros.set(rest.substr(0, rest.find_first_of(" (")), directive == "#define" ? rest : "");
    } else {
      pragmas.add(directive == "#pragma" ? rest : line);
    }
  }
  is_complete = macros.are_known() && marks == includes + 1;
}

bool may_annotate_a_macro(std::string_view header) {
  constexpr std::string_view kNamespace = "clang";
  for (std::size_t at = search(header, kNamespace); at != npos; at = search(header, kNamespace, at + 1)) {
    std::string_view rest = header.substr(at + kNamespace.size());
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(" \t\\\r\n")));
    if (starts_with(rest, "deprecated") || starts_with(rest, "final")) return true;
  }
  return false;
}

}  // namespace kiln
