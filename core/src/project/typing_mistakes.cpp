#include "project/typing_mistakes.h"

#include <algorithm>

#include "gnu/flags.h"
#include "support/file.h"
#include "support/text.h"

namespace kiln {
namespace {

using Pieces = std::vector<std::string_view>;

constexpr std::string_view kBlanks = " \t\r\n";
constexpr std::string_view kSeparators = " \t\r\n,;";

/// As `split`, but never between quotes or brackets.
Pieces split_outside_brackets(std::string_view text, std::string_view separators) {
  std::string masked(text);
  int depth = 0;
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote != 0 || depth > 0) masked[i] = '_';
    if (quote != 0) {
      if (c == quote && text[i - 1] != '\\') quote = 0;
    } else if (c == '"' || c == '\'') {
      quote = c;
    } else {
      depth += static_cast<int>(contains("([{", {&c, 1})) - static_cast<int>(contains(")]}", {&c, 1}));
    }
  }
  Pieces pieces = split(masked, separators);
  for (std::string_view& piece : pieces)
    piece = text.substr(static_cast<std::size_t>(piece.data() - masked.data()), piece.size());
  return pieces;
}

bool is_definition(std::string_view text) {
  const std::size_t equals = text.find('=');
  return equals != npos && is_identifier(text.substr(0, equals)) && !starts_with(text.substr(equals), "==");
}

bool is_known_option(std::string_view word) {
  return starts_with(word, "--")
             ? word.size() > 2 && contains(word.substr(2), "-")
             : (gnu::look_up(gnu::Tool::driver, word).traits & (gnu::kUnknown | gnu::kInput)) == 0;
}

std::string as_list(const Pieces& pieces) {
  std::vector<std::string> items;
  for (std::string_view piece : pieces) {
    if (ends_with(piece, ",")) piece.remove_suffix(1);
    std::string item(piece);
    replace_all(item, "'", "''");
    items.push_back(item.find_first_of(",[]{}#'\"") == npos ? item : "'" + item + "'");
  }
  return "[" + join(items, ", ") + "]";
}

class MistakeFinder {
 public:
  MistakeFinder(const Roots& roots, std::set<std::string>& warnings) : roots_(roots), warnings_(warnings) {}

  void check_define(const Value& item, bool stands_alone) {
    if (item.type() != Value::Type::scalar) return;
    const Pieces pieces = split_outside_brackets(item.text(), kSeparators);
    const auto names_a_macro = [](std::string_view piece) {
      return is_definition(piece) || is_identifier(piece);
    };
    if (pieces.size() < 2 || !std::all_of(pieces.begin(), pieces.end(), names_a_macro)) return;
    const bool defines_more = std::any_of(pieces.begin() + 1, pieces.end(), is_definition);
    if (!defines_more && !(stands_alone && contains(item.text(), ","))) return;
    // "DECLARATION=int n=1" and "ARGUMENTS=a, b" are sound, but nothing follows a number in that way.
    const bool is_certain = defines_more && parse_number(pieces[0].substr(pieces[0].find('=') + 1));
    report(is_certain, item.where(),
           "'" + item.text() + "' defines one macro; for several, write " + as_list(pieces) + kForOneMacro);
  }

  void check_options(const Args& options) {
    const std::vector<Flag> flags = flags_of(options, roots_);
    for (const Flag& flag : flags) {
      const Arg& last = options[flag.first + flag.size - 1];
      if (!last.origin.file) continue;  // A program's words are exact.
      if ((flag.traits & gnu::kInput) != 0) {
        if (&flag != flags.data()) check_not_cut(*(&flag - 1), flag, last.origin);
      } else if ((flag.traits & gnu::kMacro) != 0) {
        if (!is_from_defines(last.origin)) check_macro_option(flag.text, last.origin);
      } else if (last.kind != Arg::Kind::literal) {
        check_path(flag, last);
      } else if ((flag.traits & gnu::kUnknown) == 0 && !starts_with(flag.text, "-Xcompiler")) {
        check_other_option(flag, last.origin);
      }
    }
  }

  void note_option_places(const Value& options) {
    for (const Value& item : options.items()) option_places_.insert(item.where().str());
  }

 private:
  static constexpr const char* kForOneMacro = ", and for one, 'defines: {NAME: \"VALUE\"}'";

  bool is_from_defines(const Location& where) const { return option_places_.count(where.str()) == 0; }

  void report(bool is_certain, const Location& where, const std::string& message) {
    if (is_certain) throw Error(ErrorKind::configuration, where, message);
    warnings_.insert(where.str() + ": " + message);
  }

  void check_macro_option(const std::string& text, const Location& where) {
    const Pieces pieces = split_outside_brackets(text, kSeparators);
    if (std::none_of(pieces.begin() + 1, pieces.end(), is_known_option)) return;
    // "-DN=SIZE -DIM" is a subtraction, and "-DFLAGS=-O2 -DX=1" a list of flags.
    const bool assigns_again = std::any_of(pieces.begin() + 1, pieces.end(), [](std::string_view piece) {
      return is_known_option(piece) && is_definition(piece.substr(1));
    });
    const bool is_certain = !contains(pieces[0], "=") || (assigns_again && !contains(pieces[0], "=-"));
    report(is_certain, where,
           "'" + text + "' is one option; for several, write " + as_list(pieces) + kForOneMacro);
  }

  void check_other_option(const Flag& flag, const Location& where) {
    const Pieces pieces = split_outside_brackets(flag.text, kBlanks);
    if (pieces.size() > flag.size &&
        std::any_of(pieces.begin() + static_cast<std::ptrdiff_t>(flag.size), pieces.end(), is_known_option))
      report(true, where, "'" + flag.text + "' is one option; for several, write " + as_list(pieces));
  }

  /// A compiler passes over a folder that is missing, and may then find another header of the same name.
  void check_path(const Flag& flag, const Arg& path) {
    const std::string& name = path.path.name;
    const bool has_variable = contains(name, "$") && !starts_with(name, "$SYSROOT");  // GCC expands that one.
    if ((starts_with(name, "~") || has_variable) && !exists(roots_.absolute(path.path))) {
      report(false, path.origin,
             "there is no '" + name +
                 "', as no shell expands it; write a variable in braces, as in \"${HOME}/include\"");
    }
    const Pieces pieces = split(name, std::string(kSeparators) + ":");
    if (pieces.size() < 2 || exists(roots_.absolute(path.path))) return;
    if (std::any_of(pieces.begin() + 1, pieces.end(), is_known_option)) {
      report(
          true, path.origin,
          "'" + flag.text + "' is one option; for several, write " + as_list(split(flag.text, kSeparators)));
    }
    const auto is_there = [&](std::string_view piece) {
      return exists(roots_.absolute(roots_.parse(piece)));
    };
    if (std::any_of(pieces.begin(), pieces.end(), is_there)) {
      report(std::all_of(pieces.begin(), pieces.end(), is_there), path.origin,
             "there is no '" + roots_.spell(path.path) + "'; give each path an item of its own, as in " +
                 as_list(pieces));
    }
  }

  /// Finds the "undefined" of an unquoted [-fsanitize=address,undefined].
  void check_not_cut(const Flag& before, const Flag& word, const Location& where) {
    const bool has_value = (before.traits & (gnu::kUnknown | gnu::kInput)) == 0 && contains(before.text, "=");
    if (!has_value || gnu::is_linker_file(word.text) || exists(roots_.absolute(roots_.parse(word.text))))
      return;
    report(true, where,
           "'" + word.text +
               "' is neither an option nor a file. A comma ends an item between brackets, so if it belongs "
               "to the option before it, quote the whole: " +
               as_list({before.text + "," + word.text}));
  }

  const Roots& roots_;
  std::set<std::string>& warnings_;
  std::set<std::string> option_places_;
};

}  // namespace

void check_for_typing_mistakes(const Value& kernel, const Args& options, const Roots& roots,
                               std::set<std::string>& warnings) {
  MistakeFinder finder(roots, warnings);
  finder.note_option_places(kernel["options"]);
  finder.check_options(options);
}

void check_for_joined_defines(const Value& defines, std::set<std::string>& warnings) {
  const Roots unused;
  for (const Value& item : defines.items())
    MistakeFinder(unused, warnings).check_define(item, defines.type() == Value::Type::scalar);
}

}  // namespace kiln
