#include "cann/scan/marks.h"

#include <algorithm>

#include "kiln/toolchain.h"

namespace kiln::cann {
namespace {

constexpr std::string_view kKeyVariable = "g_tilingKey";
constexpr std::string_view kFeaturePrefix = "__enable_feature_for_compile_";

class MarkReader {
 public:
  MarkReader(Pass& pass, bool keys_are_declared, Marks& marks)
      : pass_(pass), end_(pass.tokens.end()), keys_are_declared_(keys_are_declared), marks_(marks) {}

  void read() {
    for (const Token* at = pass_.tokens.begin(); at != end_;) {
      if (at->is_identifier()) read_dump_mark(at);
      at = at->is_identifier() && pass_.is_own(*at) ? read_mark(at) : at + 1;
    }
  }

 private:
  [[noreturn]] void fail(const Token& token, const std::string& message) const {
    pass_.tokens.fail(token, message);
  }

  /// The toolkit's own functions may print too, so these count wherever they stand.
  void read_dump_mark(const Token* at) {
    DumpMarks& dump = marks_.found.dump;
    std::string_view word = at->text;
    if (word == "cce_simt_entry") dump.has_simt_code = true;
    if (!remove_prefix(word, kFeaturePrefix) || !at[1].is("=") || at[2].kind != Token::Kind::number) return;
    const auto bytes = [&] {
      return pass_.constants.evaluate({at + 2, at + 3}, "the size of a buffer").bits;
    };
    if (word == "printf" && at[2].is("1")) dump.prints = true;
    if (word == "assert" && at[2].is("1")) dump.asserts = true;
    if (word == "printfBufSize" && !dump.printf_bytes) dump.printf_bytes = bytes();
    if (word == "assertBufSize" && !dump.assert_bytes) dump.assert_bytes = bytes();
  }

  /// Gives the token at which to go on.
  const Token* read_mark(const Token* at) {
    Discovery& found = marks_.found;
    std::string_view word = at->text;
    if (compares_key(at)) return read_keys(at);
    if (remove_prefix(word, kFeaturePrefix)) return read_feature(at, word);
    if (word == "__enable_custom_tiling") return read_struct(at);
    if (word == "__enable_no_register_custom_tiling") found.no_registered_tiling = true;
    if (word == "AscendC" && at[1].is("::") && at[2].is("KfcServer")) found.uses_kfc_server = true;
    if (calls_hard_sync(at)) found.uses_hard_sync = true;
    if (word == "SetNextTaskStart" || word == "WaitPreTaskEnd") found.starts_early = true;
    return at + 1;
  }

  static bool compares_key(const Token* at) {
    return at->is(kKeyVariable) && at[1].is("==") && at[2].is("(");
  }

  /// The overloads of SyncAll that take arguments wait in software.
  bool calls_hard_sync(const Token* at) const {
    if (!at->is("SyncAll") || at == pass_.tokens.begin() || at[-1].is("void")) return false;
    if ((++at)->is("<")) {
      at = std::find_if(at, end_, [](const Token& token) { return token.is_any({">", ";", "SyncAll"}); });
      if (at->is(">")) ++at;
    }
    return at->is("(") && at[1].is(")") && at[2].is(";");
  }

  /// The right operand of the == before `first`.
  TokenRange operand(const Token* first) const {
    const Token* at = first;
    while (at != end_ &&
           !at->is_any({")", "]", "}", "||", "&&", "|", "&", "^", "==", "!=", "?", ":", ",", ";"})) {
      at = closing_bracket(at, end_);
      if (at == end_) fail(*first, "the bracket around a tiling key is not closed");
      ++at;
    }
    return closing_bracket(first, at) == at - 1 ? TokenRange{first + 1, at - 1} : TokenRange{first, at};
  }

  /// Reads comparisons joined by ||. A string after their closing bracket makes them a list.
  const Token* read_keys(const Token* at) {
    std::vector<TokenRange> keys;
    for (;; ++at) {
      keys.push_back(operand(at + 2));
      at = keys.back().last + (keys.back().first == at + 2 ? 0 : 1);
      if (!at->is("||") || !compares_key(at + 1)) break;
    }
    if (at->is(")") && at[1].is("\"TILING_KEY_LIST\"")) {
      read_list(keys);
    } else {
      for (const TokenRange key : keys) read_key(key);
    }
    return at;
  }

  void read_key(TokenRange key) {
    try {
      add_key(evaluate(key, pass_.constants.names_at(*key.first)).bits, std::nullopt, *key.first);
    } catch (const NotConstant& failure) {
      if (keys_are_declared_) return;
      fail(*key.first, "cannot evaluate the tiling key " + quote(key) + ": " + failure.reason +
                           "; write an integer constant, or list the keys under 'tiling_keys'");
    }
  }

  void read_list(const std::vector<TokenRange>& keys) {
    const Token& place = *keys.front().first;
    if (keys.size() != 2) {
      fail(place, "TILING_KEY_LIST takes exactly two keys, but has " + std::to_string(keys.size()));
    }
    const std::uint64_t leader = pass_.constants.evaluate(keys[0], "the tiling key").bits;
    const std::uint64_t follower = pass_.constants.evaluate(keys[1], "the tiling key").bits;
    if (leader == follower) fail(place, "TILING_KEY_LIST names the key " + std::to_string(leader) + " twice");
    add_key(leader, std::nullopt, place);
    add_key(follower, leader, place);
  }

  void add_key(std::uint64_t value, std::optional<std::uint64_t> leader, const Token& place) {
    std::vector<TilingKey>& keys = marks_.found.keys;
    const auto [position, is_new] = marks_.key_positions.try_emplace(value, keys.size());
    if (is_new) {
      if (keys.size() == kMaxVariants)
        fail(place, "more than " + std::to_string(kMaxVariants) + " tiling keys");
      keys.push_back({value, pass_.tokens.location(place)});
      keys.back().leader = leader;
    } else if (const TilingKey& known = keys[position->second]; known.leader != leader) {
      fail(place, "the tiling key " + std::to_string(value) + " is also used at " + known.where.str() +
                      "; the second key of a TILING_KEY_LIST runs the code of the first, so it can be used "
                      "nowhere else");
    }
  }

  const Token* find_equals(const Token* mark, const std::string& macro) const {
    const Token* equals = std::find_if(mark, end_, [](const Token& token) {
      return token.is_any({"=", ";"});
    });
    if (!equals->is("=")) fail(*mark, macro + " is malformed");
    return equals;
  }

  /// The macro pastes its first argument's first token to the mark; `pasted` is that token.
  const Token* read_feature(const Token* mark, std::string_view pasted) {
    const Token* equals = find_equals(mark, "KERNEL_TASK_TYPE");
    const std::string subject = std::string(pasted) + " " + spell({mark + 1, equals});
    const Tokens key(subject, "");
    if (key.all().size() == 1 && key.begin()->is("default")) {
      add_default_type(kernel_type(equals + 1));
    } else if (key.begin()->is_identifier() && equals[1].kind == Token::Kind::number) {
      // Other switches, such as that of printf, are set in the same way.
      if (pasted == "deterministic") marks_.found.deterministic = equals[1].is("1");
    } else {
      const Integer value = pass_.constants.evaluate(key.all(), "the key of KERNEL_TASK_TYPE", *mark);
      marks_.key_types[value.bits] = kernel_type(equals + 1);
    }
    return equals;
  }

  DeclaredType kernel_type(const Token* first) const {
    const Token* end = end_of_name({first, end_});
    std::string_view name = end == first ? first->text : end[-1].text;
    if (!remove_prefix(name, "KERNEL_TYPE_")) {
      fail(*first,
           "'" + std::string(name) + "' is not a kernel type; write one such as KERNEL_TYPE_AIV_ONLY");
    }
    return {std::string(name), pass_.tokens.location(*first)};
  }

  void add_default_type(const DeclaredType& type) {
    std::vector<DeclaredType>& types = marks_.found.default_kernel_types;
    const auto is_same = [&](const DeclaredType& other) {
      return other.where.line == type.where.line && other.name == type.name &&
             *other.where.file == *type.where.file;
    };
    types.erase(std::remove_if(types.begin(), types.end(), is_same), types.end());
    types.push_back(type);
  }

  const Token* read_struct(const Token* mark) {
    const Token* at = find_equals(mark, "REGISTER_TILING");
    const std::string name = spell({mark + 1, at++});
    if (name.empty()) fail(*mark, "REGISTER_TILING names no struct");
    if (at->is("default")) {
      std::string& known = marks_.found.default_tiling_struct;
      if (!known.empty() && known != name) {
        fail(*mark, "REGISTER_TILING_DEFAULT names '" + name + "' here and '" + known +
                        "' before; a kernel has one default tiling struct");
      }
      known = name;
      return at;
    }
    if (at->kind != Token::Kind::string) {
      fail(*mark,
           "REGISTER_TILING_FOR_TILINGKEY needs its condition as a string, such as \"TILING_KEY_VAR == 1\"");
    }
    std::string condition;
    for (; at->kind == Token::Kind::string; ++at) condition += string_value(*at);
    marks_.struct_rules.push_back(
        {name, condition, pass_.tokens.location(*mark), pass_.constants.names_at(*mark)});
    return at;
  }

  Pass& pass_;
  const Token* end_;
  bool keys_are_declared_;
  Marks& marks_;
};

}  // namespace

void read_marks(Pass& pass, bool keys_are_declared, Marks& marks) {
  MarkReader(pass, keys_are_declared, marks).read();
}

}  // namespace kiln::cann
