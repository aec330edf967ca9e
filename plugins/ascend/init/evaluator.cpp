#include "ascend/init/evaluator.h"

#include <algorithm>
#include <deque>
#include <utility>

namespace kiln::cann {

struct Scope {
  struct Variable {
    Datum datum;
    bool is_constant = false;
    bool is_reference = false;
  };

  Scope* outer = nullptr;
  std::map<std::string_view, Variable> variables;

  Variable* find(std::string_view name) {
    for (Scope* scope = this; scope != nullptr; scope = scope->outer) {
      if (const auto found = scope->variables.find(name); found != scope->variables.end())
        return &found->second;
    }
    return nullptr;
  }
};

namespace {

class Evaluator {
 public:
  explicit Evaluator(const Program& program) : program_(program) {}

  Datum call(const Datum::Function& function, const Data& arguments) {
    Scope& scope = open_scope(function.outer);
    const std::vector<TokenRange> parameters = split_list(function.parameters);
    for (std::size_t i = 0; i != parameters.size(); ++i) {
      const std::optional<Declaration> parameter = read_declaration(parameters[i]);
      if (!parameter) continue;
      bind(*parameter, i < arguments.size() ? arguments[i] : initial_value(*parameter, scope), scope);
    }
    return run(function.body, scope).result;
  }

 private:
  /// How a statement ended.
  struct Outcome {
    enum Kind { next, left_block, returned } kind = next;
    Datum result;
  };

  /// Keeps recursion and endless input in bounds.
  class Step {
   public:
    explicit Step(Evaluator& evaluator) : depth_(evaluator.depth_) {
      constexpr int kMaxDepth = 100;
      constexpr std::size_t kMaxSteps = 1'000'000;
      if (depth_ == kMaxDepth || evaluator.steps_ >= kMaxSteps) throw NotUnderstood{};
      ++evaluator.steps_;
      ++depth_;
    }
    ~Step() { --depth_; }
    Step(const Step&) = delete;
    Step& operator=(const Step&) = delete;

   private:
    int& depth_;
  };

  Scope& open_scope(Scope* outer) { return scopes_.emplace_back(Scope{outer}); }

  static void bind(const Declaration& name, const Datum& datum, Scope& scope) {
    scope.variables[name.name] = {name.is_reference() ? datum : copy_of(datum), name.is_constant(),
                                  name.is_reference()};
  }

  Outcome run(TokenRange block, Scope& scope) {
    bool may_have_returned = false;
    for (const Token* at = block.first; at != block.last;) {
      const TokenRange statement{at, end_of_statement({at, block.last})};
      at = statement.last;
      try {
        Outcome outcome = execute(statement, scope);
        if (may_have_returned) outcome.result = {};
        if (outcome.kind != Outcome::next) return outcome;
      } catch (const NotUnderstood&) {
        skip(statement, scope);
        may_have_returned = may_have_returned || mentions(statement, {"return"}) ||
                            statement.first->kind == Token::Kind::directive;
      }
    }
    return {};
  }

  void skip(TokenRange statement, Scope& scope) {
    if (statement.size() > 1 && statement.last[-1].is(";")) --statement.last;
    if (!is_in_initializer_) program_.skipped(statement);
    ++skips_;
    forget_variables(statement, scope);
  }

  /// Code that was not followed may have changed each variable that it names.
  void forget_variables(TokenRange code, Scope& scope) {
    for (const Token& token : code) {
      if ((&token)[1].is(".") && (&token)[2].is("size")) continue;
      if (Scope::Variable* variable = scope.find(token.text)) {
        if (!variable->is_constant) forget(variable->datum);
      } else if (const auto [first, last] = declarations_of(token.text); first != last) {
        if (!first->second.is_constant() && function_body(first->second.rest) == nullptr)
          forget(declared_[token.text]);
      }
    }
  }

  static void forget(Datum& datum) {
    // Overwriting the items reaches the references to the list too.
    if (datum.is<Datum::List>()) *datum.as<Datum::List>() = {Datum{}};
    if (!datum.is<Datum::Function>() && !datum.is<BuilderPointer>()) datum = {};
  }

  Outcome execute(TokenRange statement, Scope& scope) {
    const Step step(*this);
    const Token& first = *statement.first;
    if (first.kind == Token::Kind::directive && first.text.find("endif") != std::string_view::npos) return {};
    if (first.is_any({";", "using", "typedef", "static_assert", "case", "default"})) return {};
    if (first.is("break")) return {Outcome::left_block};
    if (first.is("{")) return run(inside(&first, statement.last), open_scope(&scope));
    if (first.is_any({"if", "for", "switch"})) {
      if (!(&first)[1].is("(")) throw NotUnderstood{};
      const TokenRange head = inside(&first + 1, statement.last);
      const TokenRange body{after_brackets(&first + 1, statement.last), statement.last};
      if (first.is("if")) return branch(holds(head, scope), body, scope);
      return first.is("for") ? loop(head, body, scope) : choose(evaluate(head, scope), body, scope);
    }
    if (first.is_any({"else", "while", "do", "continue"}) || !statement.last[-1].is(";"))
      throw NotUnderstood{};

    const TokenRange code{statement.first, statement.last - 1};
    if (first.is("return")) return {Outcome::returned, value_or_unknown({&first + 1, code.last}, scope)};
    if (const std::optional<Declaration> declaration = read_declaration(code)) {
      declare(*declaration, scope);
    } else if (Scope::Variable* variable = scope.find(first.text);
               variable != nullptr && (&first)[1].is("=")) {
      assign(*variable, evaluate({&first + 2, code.last}, scope));
    } else {
      evaluate(code, scope);
    }
    return {};
  }

  /// A list changes in place, so that the references to it see that.
  static void assign(Scope::Variable& variable, const Datum& datum) {
    if (variable.datum.is<Datum::List>()) {
      const Data& items = *datum.as<Datum::List>();
      if (!std::all_of(items.begin(), items.end(), is_plain)) throw NotUnderstood{};
      *variable.datum.as<Datum::List>() = items;
    } else {
      if (variable.is_reference) throw NotUnderstood{};
      variable.datum = copy_of(datum);
    }
  }

  Outcome branch(bool condition, TokenRange body, Scope& scope) {
    const std::vector<TokenRange> branches = split(body, "else");
    // Without braces, an `else` could belong to an inner `if`.
    if (branches.empty() || branches[0].first->is_any({"if", "for", "while"})) throw NotUnderstood{};
    if (!condition && branches.size() == 1) return {};
    return run(condition ? branches[0] : TokenRange{branches[1].first, body.last}, open_scope(&scope));
  }

  /// Conditions may test `true` and `false`, and compare whole numbers, enumerators and, by strcmp, texts.
  bool holds(TokenRange condition, Scope& scope) {
    const Step step(*this);
    const auto part_holds = [&](TokenRange part) { return holds(part, scope); };
    if (const auto parts = split(condition, "||"); parts.size() > 1)
      return std::any_of(parts.begin(), parts.end(), part_holds);
    if (const auto parts = split(condition, "&&"); parts.size() > 1)
      return std::all_of(parts.begin(), parts.end(), part_holds);
    for (const std::string_view comparison : {"==", "!="}) {
      if (const auto sides = split(condition, comparison); sides.size() == 2)
        return are_equal(evaluate(sides[0], scope), evaluate(sides[1], scope)) == (comparison == "==");
    }
    if (!condition.empty() && condition.first->is("!"))
      return !holds({condition.first + 1, condition.last}, scope);
    return !are_equal(evaluate(condition, scope), {Datum::Number{"0"}});
  }

  Outcome loop(TokenRange head, TokenRange body, Scope& scope) {
    const std::vector<TokenRange> parts = split(head, ":");
    const std::optional<Declaration> item = parts.size() == 2 ? read_declaration(parts[0]) : std::nullopt;
    if (!item) throw NotUnderstood{};
    for (const Datum& datum : Data(*evaluate(parts[1], scope).as<Datum::List>())) {
      const Step step(*this);
      Scope& inner = open_scope(&scope);
      bind(*item, datum, inner);
      Outcome outcome = run(body, inner);
      if (outcome.kind == Outcome::returned) return outcome;
      if (outcome.kind == Outcome::left_block) break;
    }
    return {};
  }

  Outcome choose(const Datum& subject, TokenRange braces, Scope& scope) {
    if (!braces.first->is("{")) throw NotUnderstood{};
    const TokenRange body = inside(braces.first, braces.last);
    const Token* start = body.last;
    for (const Token* at = body.first; at != body.last; at = end_of_statement({at, body.last})) {
      if (at->is("default")) start = at;
      if (!at->is("case")) continue;
      const Datum label = evaluate({at + 1, std::max(at + 1, end_of_statement({at, body.last}) - 1)}, scope);
      if (!are_equal(label, subject)) continue;
      start = at;
      break;
    }
    Outcome outcome = run({start, body.last}, open_scope(&scope));
    return outcome.kind == Outcome::returned ? outcome : Outcome{};
  }

  /// A value that cannot be told matters only where it is used, unless making it may touch a builder.
  void declare(const Declaration& declaration, Scope& scope) {
    const int calls_before = unknown_calls_;
    Datum datum;
    try {
      datum = initial_value(declaration, scope);
    } catch (const NotUnderstood&) {
      forget_variables(declaration.rest, scope);
      scope.variables[declaration.name] = {};
      const auto is_builder = [&](const Token& token) {
        const Scope::Variable* variable = scope.find(token.text);
        return token.is("this") || (variable != nullptr && variable->datum.is<BuilderPointer>());
      };
      if (unknown_calls_ != calls_before ||
          std::any_of(declaration.rest.first, declaration.rest.last, is_builder))
        throw;
    }
    bind(declaration, datum, scope);
  }

  Datum initial_value(const Declaration& declaration, Scope& scope) {
    const TokenRange rest = declaration.rest;
    if (rest.empty() || !rest.first->is("=")) {
      if (!rest.empty() && after_brackets(rest.first, rest.last) != rest.last) throw NotUnderstood{};
      if (declaration.is_array && !rest.empty()) return evaluate(rest, scope);
      return construct(declaration.type, rest, scope);
    }
    return evaluate({rest.first + 1, rest.last}, scope);
  }

  /// `brackets` holds the arguments, or is empty.
  Datum construct(TokenRange type, TokenRange brackets, Scope& scope) {
    const Data arguments = evaluate_all(inside(brackets.first, brackets.last), scope);
    const bool is_braced = !brackets.empty() && brackets.first->is("{");
    if (!mentions(type, {"vector", "array", "initializer_list"})) {
      if (const BuilderPointer made = program_.construct(type))
        return arguments.size() == 1 && !arguments[0].is<std::string>() ? copy_of(arguments[0]) : Datum{made};
      if (is_braced && arguments.size() == 1) return arguments[0];
      if (arguments.empty() || !mentions(type, {"ScalarVar"})) throw NotUnderstood{};
      return list_of(arguments);
    }
    if (is_braced) return braced_list(arguments);
    if (arguments.empty() && mentions(type, {"vector"})) return list_of({});
    if (arguments.size() == 1) return list_of(*arguments[0].as<Datum::List>());
    if (arguments.size() != 2) throw NotUnderstood{};
    if (arguments[0].is<Datum::Bound>()) return list_of(items_between(arguments[0], arguments[1]));
    return list_of(Data(count_in(arguments[0]), arguments[1]));
  }

  /// Splits at commas, but not at those between template arguments.
  static std::vector<TokenRange> split_list(TokenRange list) {
    std::vector<TokenRange> parts;
    const Token* templates_end = list.first;
    for (const TokenRange part : split(list)) {
      if (part.first < templates_end) {
        parts.back().last = part.last;
      } else if (!part.empty()) {
        parts.push_back(part);
      }
      for (const Token& token : part) {
        if (token.is("<"))
          templates_end = std::max(templates_end, after_template_arguments(&token, list.last));
      }
    }
    return parts;
  }

  Data evaluate_all(TokenRange list, Scope& scope) {
    Data data;
    for (const TokenRange part : split_list(list)) data.push_back(value_or_unknown(part, scope));
    return data;
  }

  Datum value_or_unknown(TokenRange expression, Scope& scope) {
    const int calls_before = unknown_calls_;
    try {
      return evaluate(expression, scope);
    } catch (const NotUnderstood&) {
      if (unknown_calls_ != calls_before) forget_variables(expression, scope);
      return {};
    }
  }

  /// A sum or a product of counts, or an operand that is followed by calls.
  Datum evaluate(TokenRange expression, Scope& scope) {
    const Step step(*this);
    for (const std::string_view sign : {"+", "*"}) {
      const std::vector<TokenRange> parts = split(expression, sign);
      if (parts.size() < 2 || parts[0].empty() || parts[0].first->is("[")) continue;
      const std::size_t left = count_in(evaluate(parts[0], scope));
      const std::size_t right = count_in(evaluate({parts[1].first, expression.last}, scope));
      return {Datum::Number{std::to_string(sign == "+" ? left + right : left * right)}};
    }
    Datum datum = take_operand(expression, scope);
    if (datum.is<Datum::List>()) steps_ += datum.as<Datum::List>()->size();
    while (!expression.empty()) {
      const Token* at = expression.first;
      if (expression.size() < 4 || !at->is_any({".", "->"}) || !at[2].is("(")) throw NotUnderstood{};
      expression.first = after_brackets(at + 2, expression.last);
      datum = call_method(
          datum, {at[1], evaluate_all(inside(at + 2, expression.last), scope), {at + 1, expression.first}});
    }
    return datum;
  }

  Datum take_operand(TokenRange& code, Scope& scope) {
    if (!code.empty() && code.first->is("*") && code.first[1].is("this")) ++code.first;
    if (code.empty()) throw NotUnderstood{};
    const Token* at = code.first++;
    if (at->is("this")) return {program_.self};
    if (at->is_any({"true", "false"})) return {Datum::Number{at->is("true") ? "1" : "0"}};
    if (at->kind == Token::Kind::string) return {string_value(*at)};
    if (at->kind == Token::Kind::number) return {number_of(at->text)};
    if (at->is("-") && !code.empty() && code.first->kind == Token::Kind::number)
      return {Datum::Number{"-" + number_of(code.first++->text).decimal}};
    if (at->is_any({"(", "{", "["})) code.first = after_brackets(at, code.last);
    if (at->is("(")) return evaluate(inside(at, code.last), scope);
    if (at->is("{")) return braced_list(evaluate_all(inside(at, code.last), scope));
    if (at->is("[")) return take_function(code, &scope);

    const TokenRange name{at, end_of_name({at, code.last})};
    if (name.empty()) throw NotUnderstood{};
    const Token* open = name.last == code.last ? name.last : after_template_arguments(name.last, code.last);
    const bool has_arguments = open != code.last && open->is_any({"(", "{"});
    code.first = has_arguments ? after_brackets(open, code.last) : name.last;
    const Token& word = name.last[-1];
    const bool is_the_librarys = name.size() > 2 && name.last[-3].is_any({"ge", "std"});
    Datum named = is_the_librarys ? Datum{Datum::Symbol{std::string(word.text)}} : look_up(word.text, scope);
    if (!has_arguments) return named;
    if (word.is_any({"vector", "array", "initializer_list", "ScalarVar"}) || program_.construct(name))
      return construct(name, {open, code.first}, scope);
    return call_function(named, {word, evaluate_all(inside(open, code.last), scope), {at, code.first}});
  }

  /// `code` starts at the parameters.
  static Datum take_function(TokenRange& code, Scope* outer) {
    const Token* parameters = code.first;
    const Token* body = !code.empty() && parameters->is("{") ? parameters : function_body(code);
    if (body == nullptr) throw NotUnderstood{};
    code.first = after_brackets(body, code.last);
    return {Datum::Function{inside(parameters, body), inside(body, code.last), outer}};
  }

  Datum call_function(const Datum& callee, const MethodCall& method) {
    if (callee.is<Datum::Function>()) return call(callee.as<Datum::Function>(), method.arguments);
    if (method.name.is("move")) return method[0];
    if (method.name.is("strcmp"))
      return {Datum::Number{method[0].as<std::string>() == method[1].as<std::string>() ? "0" : "1"}};
    if (!method.name.is("for_each")) return call_on_self(method);
    for (const Datum& item : items_between(method[0], method[1])) {
      const Step step(*this);
      call(method[2].as<Datum::Function>(), {item});
    }
    return {};
  }

  /// A name that the source does not define is the library's, or else that of a function that may do
  /// anything.
  Datum call_on_self(const MethodCall& method) {
    try {
      if (is_in_initializer_) throw NotUnderstood{};
      return {program_.self->call(method)};
    } catch (const NotUnderstood&) {
      if (!is_in_initializer_) ++unknown_calls_;
      throw;
    }
  }

  Datum call_method(const Datum& object, const MethodCall& method) {
    if (object.is<BuilderPointer>()) {
      const BuilderPointer& builder = object.as<BuilderPointer>();
      return builder == program_.self ? call_function(look_up_declared(method.name.text), method)
                                      : Datum{builder->call(method)};
    }
    const Datum::List& list = object.as<Datum::List>();
    if (method.name.is("size")) return {Datum::Number{std::to_string(list->size())}};
    if (method.name.is_any({"begin", "cbegin", "end", "cend"}))
      return {Datum::Bound{list, method.name.is_any({"end", "cend"})}};
    if (method.name.is_any({"push_back", "emplace_back"}) && is_plain(method[0])) {
      list->push_back(method[0]);
    } else if (method.name.is("assign") && is_plain(method[1])) {
      list->assign(count_in(method[0]), method[1]);
    } else if (!method.name.is("reserve")) {
      throw NotUnderstood{};
    }
    return {};
  }

  Datum look_up(std::string_view name, Scope& scope) {
    const Scope::Variable* variable = scope.find(name);
    return variable != nullptr ? variable->datum : look_up_declared(name);
  }

  std::pair<Declarations::const_iterator, Declarations::const_iterator> declarations_of(
      std::string_view name) const {
    return (program_.members.count(name) != 0 ? program_.members : program_.globals).equal_range(name);
  }

  /// A member or a global. One with two declarations is unknown: it is overloaded, or under `#if`.
  Datum look_up_declared(std::string_view name) {
    const auto [first, last] = declarations_of(name);
    if (first == last) return {Datum::Symbol{std::string(name)}};
    const auto [known, is_new] = declared_.try_emplace(name);
    if (!is_new || std::next(first) != last) return known->second;

    Declaration declaration = first->second;
    if (function_body(declaration.rest) != nullptr)
      return known->second = take_function(declaration.rest, nullptr);
    const bool was_in_initializer = std::exchange(is_in_initializer_, true);
    const int skips_before = skips_;
    known->second = {Datum::Symbol{std::string(name)}};  // In `auto A = Kind::A`, the second is another.
    try {
      const Datum datum = initial_value(declaration, open_scope(nullptr));
      known->second = skips_ == skips_before ? datum : Datum{};
    } catch (const NotUnderstood&) {
      known->second = {};  // That is reported where it is used.
    }
    is_in_initializer_ = was_in_initializer;
    return known->second;
  }

  const Program& program_;
  std::deque<Scope> scopes_;  ///< All are kept, since a lambda may outlive its own.
  std::map<std::string_view, Datum> declared_;
  bool is_in_initializer_ = false;
  int skips_ = 0;
  int unknown_calls_ = 0;
  int depth_ = 0;
  std::size_t steps_ = 0;
};

}  // namespace

void run_member_function(const Program& program, TokenRange body) {
  Evaluator(program).call({{body.first, body.first}, body, nullptr}, {});
}

}  // namespace kiln::cann
