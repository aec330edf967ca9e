#include "gnu/compiler_line.h"

#include <algorithm>
#include <set>

#include "gnu/flags.h"
#include "support/text.h"

namespace kiln {
namespace {

using Patterns = std::initializer_list<std::string_view>;

bool matches_any(std::string_view word, Patterns patterns) {
  return std::any_of(patterns.begin(), patterns.end(),
                     [&](std::string_view pattern) { return matches(pattern, word); });
}

bool is_untracked(std::string_view word) {
  const Patterns reads = {"@*",
                          "-specs*",
                          "--specs*",
                          "--config*",
                          "-B*",
                          "-wrapper",
                          "-fplugin*",
                          "-fpass-plugin*",
                          "-load",
                          "-fprofile-*use*",
                          "-fprofile-list*",
                          "-fprofile-remapping*",
                          "-fauto-profile*",
                          "-fbranch-probabilities",
                          "-f*list=*",
                          "-fxray-*",
                          "-fmodule*",
                          "-fprebuilt-module*",
                          "-fcxx-modules",
                          "-fthinlto-index*",
                          "-frandomize-layout*",
                          "-include-pch",
                          "-ivfsoverlay",
                          "-iprefix*",
                          "-iwithprefix*",
                          "-I-",
                          "-F*",
                          "--include*",
                          "--imacros*",
                          "-mlink-*",
                          "-Wp,*-I*",
                          "-Wp,*-i*",
                          "-Wp,*-M*",
                          "-Xpreprocessor",
                          "-Wa,*-I*",
                          "-Wl,*@*",
                          "-Wa,*@*"};
  const Patterns writes = {"*-save-temps*",
                           "*-save-stats*",
                           "*-coverage",
                           "-fprofile-arcs",
                           "-gsplit-dwarf*",
                           "-fstack-usage",
                           "-fcallgraph-info*",
                           "-fdump-*",
                           "-fopt-info*",
                           "-fsave-optimization-record*",
                           "-foptimization-record-*",
                           "-ftime-*",
                           "-fmem-report*",
                           "-fproc-stat-report*",
                           "-aux-info*",
                           "*-serialize-diagnostic*",
                           "-MJ*",
                           "-fdiagnostics-format=*-file",
                           "-fdeps-*",
                           "-Wa,*-a*=*",
                           "-Wl,*-Map*",
                           "-dump*",
                           "-v",
                           "--verbose",
                           "-###"};
  return matches_any(word, reads) || matches_any(word, writes) || matches("-m*=native*", word);
}

}  // namespace

std::optional<std::string> find_untracked_flag(const Args& args) {
  for (std::size_t i = 0; i < args.size(); ++i) {
    const std::string& word = args[i].text;
    if (args[i].kind != Arg::Kind::literal || starts_with(word, "-D")) continue;
    if (is_untracked(word)) return word;
    // A back-end option that names a file may read or write it.
    const bool passed_on = i > 0 && (args[i - 1].text == "-mllvm" || args[i - 1].text == "-Xclang");
    if (passed_on &&
        (contains(word, "/") || matches_any(word, {"*file=*", "*list=*", "*output=*", "-include*", "-I*"}))) {
      return word;
    }
  }
  return std::nullopt;
}

bool may_hide_paths(const Args& args) {
  return std::any_of(args.begin(), args.end(), [](const Arg& arg) {
    return arg.text != "-g0" &&
           matches_any(arg.text, {"-g*", "-flto*", "-emit-llvm", "-fcoverage-mapping", "-Wa,-g*"});
  });
}

Args without_outputs(const Args& args) {
  Args kept;
  for (std::size_t i = 0; i < args.size(); ++i) {
    const std::string& word = args[i].text;
    if (args[i].kind == Arg::Kind::literal && matches_any(word, {"-o", "-MF", "-MT", "-MQ"})) {
      ++i;
    } else if (args[i].kind == Arg::Kind::literal && takes_value(word) && i + 1 < args.size()) {
      kept.push_back(args[i]);
      kept.push_back(args[++i]);
    } else if (!args[i].is_output() &&
               !matches_any(word, {"-MD", "-MMD", "-MP", "-MT*", "-MQ*", "-E", "-S", "-P"})) {
      kept.push_back(args[i]);
    }
  }
  return kept;
}

std::vector<std::string> driver_flags(const Args& all) {
  const Args args = without_outputs(all);
  std::vector<std::string> flags;
  for (std::size_t i = 0; i < args.size(); ++i) {
    const std::string& word = args[i].text;
    const bool has_value = args[i].kind == Arg::Kind::literal && takes_value(word) && i + 1 < args.size();
    const Arg& last = args[has_value ? ++i : i];
    if (last.kind != Arg::Kind::literal || matches_any(word, {"-c", "-D*", "-U*", "-W*", "-mllvm"})) continue;
    flags.push_back(word);
    if (has_value) flags.push_back(last.text);
  }
  return flags;
}

std::vector<std::string> parse_depfile(std::string_view text) {
  std::vector<std::string> files;
  std::string word;
  bool past_targets = false;
  const auto end_word = [&] {
    if (past_targets && !word.empty()) files.push_back(word);
    past_targets = past_targets || ends_with(word, ":");
    word.clear();
  };
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const char next = i + 1 < text.size() ? text[i + 1] : '\0';
    if ((c == '\\' && (next == ' ' || next == '#' || next == '\t')) || (c == '$' && next == '$')) {
      word += text[++i];
    } else if (c == '\\' && next == '\n') {
      end_word();
      ++i;
    } else if (c == ' ' || c == '\t' || c == '\n') {
      end_word();
      if (c == '\n' && past_targets) return files;
    } else {
      word += c;
    }
  }
  end_word();
  return files;
}

/// GNU ld does not escape spaces, but like the other linkers it gives each file an empty rule on a line of
/// its own.
std::vector<std::string> parse_linker_depfile(std::string_view text) {
  std::vector<std::string> files;
  for (std::string_view line : split(text.substr(std::min(text.size(), text.find('\n'))), "\n")) {
    if (!ends_with(line, ":")) continue;
    line.remove_suffix(1);
    const std::vector<std::string> words = parse_depfile(": " + std::string(line));
    files.push_back(words.size() == 1 ? words.front() : std::string(line));
  }
  return files.empty() ? parse_depfile(text) : files;
}

std::vector<std::string> files_entered(std::string_view preprocessed) {
  std::set<std::string> files;
  for (const std::string_view line : split(preprocessed, "\n")) {
    // # LINE "NAME" FLAGS, where the flag 1 marks an #include and its absence a #line.
    const std::size_t open = starts_with(line, "# ") ? line.find('"') : std::string_view::npos;
    const std::size_t close = open == std::string_view::npos ? open : line.rfind('"');
    if (close == open || !starts_with(line.substr(close), "\" 1") || line[open + 1] == '<') continue;
    std::string name;
    for (std::size_t i = open + 1; i < close; ++i) {
      if (line[i] == '\\' && i + 3 < close && line[i + 1] >= '0' && line[i + 1] <= '3') {
        name += static_cast<char>(((line[i + 1] & 7) << 6) | ((line[i + 2] & 7) << 3) | (line[i + 3] & 7));
        i += 3;
      } else {
        name += line[line[i] == '\\' ? ++i : i];
      }
    }
    files.insert(std::move(name));
  }
  return {files.begin(), files.end()};
}

}  // namespace kiln
