#include "ascend/init/op_def.h"

#include <algorithm>
#include <map>
#include <optional>

namespace kiln::cann {
namespace {

/// One link of a chain such as `this->Input("x").DataType({...})`.
struct Call {
  const Token* name;
  std::vector<TokenRange> arguments;
};

struct Chain {
  std::string_view receiver;  ///< Empty for the operator itself.
  std::vector<Call> calls;
};

/// Thrown to give up on a statement.
struct NotUnderstood {};

std::optional<Chain> read_chain(TokenRange statement) {
  Chain chain;
  const Token* at = statement.first;
  if (statement.size() > 2 && at[1].is_any({".", "->"})) {
    if (!at->is("this")) chain.receiver = at->text;
    at += 2;
  }
  while (at < statement.last && at->is_identifier() && at[1].is("(")) {
    const Token* close = closing_bracket(at + 1, statement.last);
    if (close == statement.last) break;
    chain.calls.push_back({at, split({at + 2, close})});
    if (close + 1 == statement.last) return chain;
    if (!close[1].is(".")) break;
    at = close + 2;
  }
  return std::nullopt;
}

std::string text_of(TokenRange argument) {
  if (argument.size() != 1 || argument.first->kind != Token::Kind::string) throw NotUnderstood{};
  return string_value(*argument.first);
}

TokenRange argument(const Call& call, std::size_t index) {
  if (index >= call.arguments.size() || call.arguments[index].empty()) throw NotUnderstood{};
  return call.arguments[index];
}

/// "FLOAT" for `ge::DT_FLOAT`.
std::string enumerator(TokenRange name, std::string_view prefix) {
  if (name.empty() || end_of_name(name) != name.last) throw NotUnderstood{};
  const std::string_view word = name.last[-1].text;
  if (word.substr(0, prefix.size()) != prefix) throw NotUnderstood{};
  return std::string(word.substr(prefix.size()));
}

std::string attribute_type(const Token& method) {
  constexpr std::pair<std::string_view, std::string_view> kTypes[] = {{"Bool", "bool"},
                                                                      {"Int", "int"},
                                                                      {"Float", "float"},
                                                                      {"String", "str"},
                                                                      {"ListBool", "list_bool"},
                                                                      {"ListInt", "list_int"},
                                                                      {"ListFloat", "list_float"},
                                                                      {"ListListInt", "list_list_int"}};
  for (const auto& [name, type] : kTypes) {
    if (method.is(name)) return std::string(type);
  }
  return {};
}

class OpDefReader {
 public:
  OpDefReader(const Tokens& source, const Token& name) : source_(source) {
    op_.type = name.text;
    op_.where = source.location(name);
  }

  OpDef read(TokenRange definition) {
    for (const Token* at = definition.first; at < definition.last; ++at) {
      if (!at->is("OpDef") || !at[1].is("(")) continue;
      run(body_after(at + 1));
      return std::move(op_);
    }
    op_.doubts.push_back(op_.where.str() + ": the constructor is not in this file");
    return std::move(op_);
  }

 private:
  using Variables = std::map<std::string_view, CoreConfig>;

  /// The body of the function whose parameters open at `open`; empty for a declaration or a call.
  TokenRange body_after(const Token* open) const {
    const Token* brace = closing_bracket(open, source_.end());
    if (brace != source_.end()) ++brace;
    if (brace->is("const")) ++brace;
    if (!brace->is("{")) return {brace, brace};
    return {brace + 1, closing_bracket(brace, source_.end())};
  }

  /// Reads a function's statements, and gives the configuration that it returns.
  CoreConfig run(TokenRange body) {
    Variables variables;
    for (TokenRange statement : split(body, ";")) {
      for (; !statement.empty() && statement.first->kind == Token::Kind::directive; ++statement.first) {
        if (statement.first->text.find("endif") == std::string_view::npos)
          doubt({statement.first, statement.first + 1});
      }
      if (statement.empty()) continue;
      try {
        if (statement.first->is("return")) return config({statement.first + 1, statement.last}, variables);
        execute(statement, variables);
      } catch (const NotUnderstood&) {
        doubt(statement);
      }
    }
    return {};
  }

  void doubt(TokenRange statement) {
    op_.doubts.push_back(source_.location(*statement.first).str() + ": could not follow " + quote(statement));
  }

  void execute(TokenRange statement, Variables& variables) {
    const Token* name = end_of_name(statement);
    if (name != statement.first && name[-1].is("OpAICoreConfig") && name < statement.last) {
      variables[name->text] = name + 1 < statement.last && name[1].is("=")
                                  ? config({name + 2, statement.last}, variables)
                                  : CoreConfig{};
    } else if (const auto chain = read_chain(statement)) {
      const auto variable = variables.find(chain->receiver);
      if (!chain->receiver.empty() && variable == variables.end()) throw NotUnderstood{};
      apply(*chain, chain->receiver.empty() ? op_.common : variable->second, variables);
    } else if (!statement.first->is_any({"static", "const", "constexpr", "std", "using"})) {
      throw NotUnderstood{};
    }
  }

  /// The value of a variable, or of a call of a function in this file.
  CoreConfig config(TokenRange expression, const Variables& variables) {
    if (expression.size() == 1 && variables.count(expression.first->text) != 0) {
      return variables.at(expression.first->text);
    }
    constexpr int kMaxCalls = 64;
    const auto chain = read_chain(expression);
    if (!chain || chain->calls.size() != 1 || ++calls_ > kMaxCalls) throw NotUnderstood{};
    for (const Token& token : source_) {
      if (!token.is(chain->calls[0].name->text) || !(&token)[1].is("(")) continue;
      if (const TokenRange body = body_after(&token + 1); !body.empty()) return run(body);
    }
    throw NotUnderstood{};
  }

  void apply(const Chain& chain, CoreConfig& target, const Variables& variables) {
    const Call& first = chain.calls.front();
    if (first.name->is_any({"Input", "Output"})) {
      OperandDef& operand = operand_of(target, text_of(argument(first, 0)), first.name->is("Output"));
      for (const Call& call : chain.calls) describe(operand, call);
    } else if (first.name->is("Attr")) {
      AttributeDef& attribute = op_.attributes.emplace_back(AttributeDef{text_of(argument(first, 0))});
      for (const Call& call : chain.calls) {
        if (attribute.type.empty()) attribute.type = attribute_type(*call.name);
      }
    } else if (!chain.receiver.empty() || first.name->is_any({"AICore", "MC2"})) {
      for (const Call& call : chain.calls) configure(target, call, variables);
    } else if (first.name->text.substr(0, 3) != "Set" &&
               !first.name->is_any({"Comment", "FormatMatchMode", "EnableFallBack"})) {
      throw NotUnderstood{};  // Such as a helper that adds operands.
    }
  }

  static OperandDef& operand_of(CoreConfig& config, const std::string& name, bool is_output) {
    for (OperandDef& operand : config.operands) {
      if (operand.name == name && operand.is_output == is_output) return operand;
    }
    return config.operands.emplace_back(OperandDef{name, is_output});
  }

  void configure(CoreConfig& target, const Call& call, const Variables& variables) {
    if (call.name->is("AddConfig")) {
      CoreConfig added = call.arguments.size() > 1 ? config(argument(call, 1), variables) : CoreConfig{};
      op_.socs.emplace_back(text_of(argument(call, 0)), std::move(added));
    } else if (call.name->is("ExtendCfgInfo")) {
      const std::string key = text_of(argument(call, 0));
      if (key == "opFile.value") target.op_file = text_of(argument(call, 1));
      if (key == "opInterface.value") target.entry = text_of(argument(call, 1));
    } else if (call.name->is("HcclGroup")) {
      for (const TokenRange group : items(argument(call, 0))) op_.hccl_groups.push_back(text_of(group));
    }
  }

  void describe(OperandDef& operand, const Call& call) const {
    const Token& method = *call.name;
    if (method.is("ParamType")) {
      const std::string option = enumerator(argument(call, 0), "");
      if (option != "REQUIRED" && option != "OPTIONAL" && option != "DYNAMIC") throw NotUnderstood{};
      operand.param = option == "REQUIRED" ? "required" : option == "OPTIONAL" ? "optional" : "dynamic";
    } else if (method.is_any({"DataType", "DataTypeList"})) {
      operand.dtypes = {enumerators(argument(call, 0), "DT_"), method.is("DataTypeList")};
    } else if (method.is_any({"Format", "FormatList"})) {
      operand.formats = {enumerators(argument(call, 0), "FORMAT_"), method.is("FormatList")};
    } else if (method.is("To")) {
      const TokenRange type = argument(call, 0);
      operand.dtypes = type.first->kind == Token::Kind::string ? Choices{{}, false, text_of(type)}
                                                               : Choices{{enumerator(type, "DT_")}};
    } else if (method.is("Follow")) {
      const std::string what = call.arguments.size() > 1 ? enumerator(argument(call, 1), "") : "ALL";
      if (what == "ALL" || what == "DTYPE") operand.dtypes.follows = text_of(argument(call, 0));
      if (what == "ALL" || what == "FORMAT") operand.formats.follows = text_of(argument(call, 0));
    }
  }

  /// The items of `{a, b}`, or of the variable that `list` names; else `list` is the only item.
  std::vector<TokenRange> items(TokenRange list) const {
    const Token* brace = list.first;
    if (list.size() == 1 && list.first->is_identifier()) {
      for (const Token* at = source_.begin(); at != list.first; ++at) {
        if (at->is(list.first->text) && at[1].is_any({"=", "{"})) brace = at + (at[1].is("=") ? 2 : 1);
      }
    }
    if (!brace->is("{")) return {list};
    std::vector<TokenRange> parts = split({brace + 1, closing_bracket(brace, source_.end())});
    if (!parts.empty() && parts.back().empty()) parts.pop_back();
    return parts;
  }

  std::vector<std::string> enumerators(TokenRange list, std::string_view prefix) const {
    std::vector<std::string> names;
    for (const TokenRange item : items(list)) names.push_back(enumerator(item, prefix));
    return names;
  }

  const Tokens& source_;
  OpDef op_;
  int calls_ = 0;
};

/// Whether `class NAME : public OpDef` starts at `at`.
bool starts_op_def(const Token* at, const Token* end) {
  if (!at->is_any({"class", "struct"}) || !at[1].is_identifier() || !at[2].is(":")) return false;
  const Token* base = at + (at[3].is("public") ? 4 : 3);
  return end_of_name({base, end})[-1].is("OpDef");
}

}  // namespace

std::vector<OpDef> read_op_defs(const Tokens& source) {
  std::vector<const Token*> starts;
  for (const Token& token : source) {
    if (starts_op_def(&token, source.end())) starts.push_back(&token);
  }
  starts.push_back(source.end());
  std::vector<OpDef> ops;
  for (std::size_t i = 0; i + 1 != starts.size(); ++i) {
    ops.push_back(OpDefReader(source, starts[i][1]).read({starts[i], starts[i + 1]}));
  }
  return ops;
}

}  // namespace kiln::cann
