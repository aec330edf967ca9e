#include "ascend/init/macros.h"

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "util/text.h"

namespace kiln::cann {
namespace {

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\' || c == '\n') literal += '\\';
    literal += c == '\n' ? 'n' : c;
  }
  return literal + '"';
}

class MacroExpander {
 public:
  explicit MacroExpander(const HeaderSource& headers) : headers_(headers) {}

  void predefine(std::string definition) {
    if (definition.find('=') == std::string::npos) definition += "=1";
    definition[definition.find('=')] = ' ';
    const Tokens line(texts_.emplace_back(std::move(definition)), "");
    define(line.all());
    predefined_.insert(line.begin()->text);
  }

  std::string run(const Tokens& source) {
    include(source);
    return std::move(output_);
  }

 private:
  /// A token that knows whether a blank came before it.
  struct Piece : Token {
    bool follows_blank = true;
  };
  using Pieces = std::vector<Piece>;

  struct Macro {
    std::optional<std::vector<std::string_view>> parameters;
    Pieces body;
    std::string definition;
    bool is_ambiguous = false;
  };

  static bool touches_previous(const Token* token) {
    return token[-1].text.data() + token[-1].text.size() == token->text.data();
  }

  static Pieces pieces_of(TokenRange range) {
    Pieces pieces;
    for (const Token& token : range) pieces.push_back({token, pieces.empty() || !touches_previous(&token)});
    return pieces;
  }

  void include(const Tokens& file) {
    if (!included_.insert(&file).second) return;
    for (const Token* at = file.begin(); at != file.end();) {
      const auto is_directive = [](const Token& token) { return token.kind == Token::Kind::directive; };
      const Token* directive = std::find_if(at, file.end(), is_directive);
      write(expand(pieces_of({at, directive})), file);
      if (directive == file.end()) break;
      obey(*directive, file);
      at = directive + 1;
    }
  }

  void obey(const Token& directive, const Tokens& file) {
    const Tokens line(directive.text.substr(1), "");
    const Token& word = *line.begin();
    if (word.is("define")) {
      define({&word + 1, line.end()});
    } else if (word.is("undef")) {
      if (open_conditions_ == 0) macros_.erase((&word)[1].text);
    } else if (const std::string header = included_name(directive); !header.empty()) {
      if (const Tokens* found = headers_ ? headers_(header, file) : nullptr) include(*found);
    } else if (word.is_any({"if", "ifdef", "ifndef", "elif", "else", "endif"})) {
      if (boost::starts_with(word.text, "if")) ++open_conditions_;
      if (word.is("endif") && open_conditions_ > 0) --open_conditions_;
      place_ = {};
      write({{directive}}, file);
      place_ = {};
    }
  }

  void define(TokenRange line) {
    if (!line.first->is_identifier() || predefined_.count(line.first->text) != 0) return;
    Macro macro{{}, {}, spell(line)};
    const Token* body = line.first + 1;
    if (body->is("(") && touches_previous(body)) {
      const Token* close = closing_bracket(body, line.last);
      if (close == line.last) return;
      macro.parameters.emplace();
      for (const TokenRange name : split({body + 1, close}))
        macro.parameters->push_back(name.first->is("...") ? kRest : name.first->text);
      body = close + 1;
    }
    macro.body = pieces_of({body, line.last});
    if (const auto old = macros_.find(line.first->text); old != macros_.end() && open_conditions_ != 0)
      macro.is_ambiguous = old->second.is_ambiguous || old->second.definition != macro.definition;
    macros_[line.first->text] = std::move(macro);
  }

  Pieces expand(const Pieces& pieces) {
    spend(pieces.size());
    if (++depth_ > kMaxDepth) throw Error(ErrorKind::source, "its macros nest too deeply");
    Pieces result;
    bool follows_macro = false;
    for (auto at = pieces.begin(); at != pieces.end(); ++at) {
      Piece name = *at;
      name.follows_blank = std::exchange(follows_macro, false) || name.follows_blank;
      const auto macro = name.is_identifier() ? macros_.find(name.text) : macros_.end();
      std::optional<std::vector<Pieces>> arguments;
      if (macro != macros_.end() && !macro->second.is_ambiguous && expanding_.count(name.text) == 0)
        arguments = take_arguments(macro->second, at, pieces.end());
      if (!arguments) {
        result.push_back(name);
        continue;
      }
      const Pieces body = substitute(macro->second, *arguments);
      expanding_.insert(name.text);
      for (Piece& piece : expand(body)) {
        piece.line = name.line;
        piece.file = name.file;
        result.push_back(piece);
      }
      expanding_.erase(name.text);
      follows_macro = true;
    }
    --depth_;
    return result;
  }

  /// Moves `name` to the end of the macro's call. Gives nothing if it is not called.
  std::optional<std::vector<Pieces>> take_arguments(const Macro& macro, Pieces::const_iterator& name,
                                                    Pieces::const_iterator end) {
    std::vector<Pieces> arguments(1);
    if (!macro.parameters) return arguments;
    if (name + 1 == end || !name[1].is("(")) return std::nullopt;
    const std::size_t count = macro.parameters->size();
    int depth = 0;
    for (auto at = name + 2; at != end; ++at) {
      spend(1);
      depth += at->is("(") ? 1 : at->is(")") ? -1 : 0;
      if (depth < 0) {
        name = at;
        arguments.resize(count);
        return arguments;
      }
      // The last parameter takes all that is left, as __VA_ARGS__ must.
      if (depth == 0 && at->is(",") && arguments.size() < count) {
        arguments.emplace_back();
      } else {
        arguments.back().push_back(*at);
      }
    }
    return std::nullopt;
  }

  Pieces substitute(const Macro& macro, const std::vector<Pieces>& arguments) {
    const auto argument_for = [&](const Piece& piece) -> const Pieces* {
      for (std::size_t i = 0; macro.parameters && i != macro.parameters->size(); ++i) {
        if (piece.is((*macro.parameters)[i])) return &arguments[i];
      }
      return nullptr;
    };
    Pieces result;
    bool left_is_empty = true;
    for (auto at = macro.body.begin(); at != macro.body.end(); ++at) {
      if (at->is("##")) continue;
      const bool is_last = at + 1 == macro.body.end();
      const bool joins_left = at != macro.body.begin() && at[-1].is("##");
      Pieces part{*at};
      if (at->is("#") && !is_last && argument_for(at[1]) != nullptr) {
        part = {made(string_literal(text_of(*argument_for(*++at))), Token::Kind::string)};
      } else if (const Pieces* argument = argument_for(*at)) {
        part = joins_left || (!is_last && at[1].is("##")) ? *argument : expand(*argument);
      }
      const bool pastes = joins_left && !left_is_empty && !part.empty() && !result.back().is(",");
      left_is_empty = part.empty() && (left_is_empty || !joins_left);
      if (pastes)
        result.back() = made(std::string(result.back().text).append(part[0].text), result.back().kind);
      if (!part.empty() && !pastes) part[0].follows_blank = true;
      spend(part.size());
      result.insert(result.end(), part.begin() + (pastes ? 1 : 0), part.end());
    }
    return result;
  }

  Piece made(std::string text, Token::Kind kind) {
    spend(text.size());
    return {{texts_.emplace_back(std::move(text)), 0, 0, kind}};
  }

  static std::string text_of(const Pieces& pieces) {
    std::string text;
    for (const Piece& piece : pieces)
      text.append(piece.follows_blank && !text.empty() ? " " : "").append(piece.text);
    return text;
  }

  void write(const Pieces& pieces, const Tokens& file) {
    for (const Piece& piece : pieces) {
      const std::pair place{file.files()[piece.file].get(), piece.line};
      if (std::exchange(place_, place) != place)
        output_ += "\n# " + std::to_string(piece.line) + " " + string_literal(*place.first) + "\n";
      spend(piece.text.size() / 8);
      output_.append(piece.follows_blank ? " " : "").append(piece.text);
    }
  }

  void spend(std::size_t tokens) {
    spent_ += tokens;
    if (spent_ > kMaxTokens) throw Error(ErrorKind::source, "its macros expand to too much");
  }

  static constexpr std::string_view kRest = "__VA_ARGS__";
  static constexpr std::size_t kMaxTokens = 4'000'000;
  static constexpr int kMaxDepth = 200;

  const HeaderSource& headers_;
  std::deque<std::string> texts_;  ///< Of the tokens that no file holds.
  std::map<std::string_view, Macro> macros_;
  std::set<std::string_view> predefined_;
  std::set<std::string_view> expanding_;
  std::set<const Tokens*> included_;
  int open_conditions_ = 0;
  int depth_ = 0;
  std::size_t spent_ = 0;
  std::pair<const std::string*, int> place_;  ///< The file and line that were last written.
  std::string output_;
};

}  // namespace

std::string expand_macros(const Tokens& source, const HeaderSource& headers,
                          const std::vector<std::string>& defines) {
  MacroExpander expander(headers);
  for (const std::string& option : defines) {
    if (boost::starts_with(option, "-D")) expander.predefine(option.substr(2));
  }
  return expander.run(source);
}

std::string included_name(const Token& token) {
  if (token.kind != Token::Kind::directive) return {};
  const Tokens line(token.text.substr(1), "");
  if (!line.begin()->is("include")) return {};
  if (line.begin()[1].kind == Token::Kind::string) return string_value(line.begin()[1]);
  const std::size_t start = token.text.find('<') + 1;
  const bool is_relative = line.begin()[1].is("<") && token.text.substr(start, 3) == "../";
  return is_relative ? std::string(token.text.substr(start, token.text.find('>') - start)) : "";
}

}  // namespace kiln::cann
