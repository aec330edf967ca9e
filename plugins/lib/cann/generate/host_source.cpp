#include "cann/generate/host_source.h"

#include <algorithm>
#include <set>

#include "kiln/value.h"

namespace kiln::cann {
namespace {

constexpr std::string_view kBegin = "BEGIN_TILING_DATA_DEF";
constexpr std::string_view kEnd = "END_TILING_DATA_DEF";
constexpr std::string_view kRegister = "REGISTER_TILING_DATA_CLASS";
constexpr std::string_view kScalar = "TILING_DATA_FIELD_DEF";
constexpr std::string_view kArray = "TILING_DATA_FIELD_DEF_ARR";
constexpr std::string_view kStruct = "TILING_DATA_FIELD_DEF_STRUCT";

constexpr std::uint64_t kMaxArrayLength = 1 << 24;

std::string with_line_marker(const ActiveText& file) {
  std::string text = "\n\n;\n# 1 \"";
  for (const char c : file.file_name) {
    if (c == '"' || c == '\\') text += '\\';
    text += c == '\n' ? ' ' : c;
  }
  return text + "\"\n" + file.text;
}

/// The file last, and all others before it as if it included them.
std::string with_others_first(const std::vector<ActiveText>& files, std::size_t index) {
  std::string text;
  for (const ActiveText& file : files) {
    if (&file != &files[index]) text += with_line_marker(file);
  }
  return text + with_line_marker(files[index]);
}

}  // namespace

ActiveText HostSource::prepare(const HostTilingFile& file) {
  // These macros need no ';', and without one they would seem to start the next declaration.
  ActiveText active = obey_conditionals(file);
  const Tokens tokens(active.text, file.name);
  std::string text;
  const char* copied = active.text.data();
  bool in_registration = false;
  for (const Token& token : tokens.all()) {
    in_registration |= token.is(kRegister);
    if (!token.is(kEnd) && !(in_registration && token.is(")"))) continue;
    const char* end = token.text.data() + token.text.size();
    text.append(copied, end).append(";");
    copied = end;
    in_registration = false;
  }
  active.text = text.append(copied);
  return active;
}

HostSource::HostSource(const std::vector<ActiveText>& files, std::size_t index)
    : files_(files),
      own_(files[index]),
      text_(with_others_first(files, index)),
      tokens_(text_, own_.file_name),
      constants_(tokens_) {
  const char* own_start = text_.data() + text_.size() - own_.text.size();
  const Token* token = std::find_if(tokens_.begin(), tokens_.end(), [&](const Token& candidate) {
    return candidate.text.data() >= own_start;
  });
  while (token < tokens_.end()) {
    if (token->is(kBegin)) {
      token = index_definition(token);
    } else if (token->is(kRegister)) {
      token = index_registration(token);
    } else if (token->is(kEnd) || token->is(kScalar) || token->is(kArray) || token->is(kStruct)) {
      tokens_.fail(*token, std::string(token->text) + " has no " + std::string(kBegin) + " before it");
    } else {
      ++token;
    }
  }
}

HostSource::Call HostSource::read_call(const Token* macro, const Token* last, std::string_view usage) const {
  const Token* close = macro[1].is("(") ? closing_bracket(macro + 1, last) : last;
  const std::vector<TokenRange> arguments =
      close == last ? std::vector<TokenRange>{} : split({macro + 2, close});
  const auto wanted = static_cast<std::size_t>(std::count(usage.begin(), usage.end(), ',') + 1);
  if (arguments.size() != wanted ||
      std::any_of(arguments.begin(), arguments.end(), [](TokenRange argument) { return argument.empty(); })) {
    tokens_.fail(*macro, "expected " + std::string(macro->text) + "(" + std::string(usage) + ")");
  }
  return {arguments, close + 1};
}

std::string HostSource::read_name(TokenRange argument, std::string_view what) const {
  if (argument.size() != 1 || !argument[0].is_identifier()) {
    tokens_.fail(argument[0], "'" + spell(argument) + "' is not a valid " + std::string(what) + " name");
  }
  return std::string(argument[0].text);
}

const Token* HostSource::index_definition(const Token* macro) {
  const Call call = read_call(macro, tokens_.end(), "name");
  const std::string name = read_name(call.arguments[0], "struct");
  const Token* end = std::find_if(call.end, tokens_.end(),
                                  [](const Token& token) { return token.is(kEnd) || token.is(kBegin); });
  if (!end->is(kEnd)) tokens_.fail(*macro, "the struct '" + name + "' has no " + std::string(kEnd));
  definitions_.push_back({name, {call.end, end}, tokens_.location(*macro)});
  return end + 1;
}

const Token* HostSource::index_registration(const Token* macro) {
  const Call call = read_call(macro, tokens_.end(), "operator, struct");
  registrations_.push_back({read_name(call.arguments[0], "operator"), read_name(call.arguments[1], "struct"),
                            tokens_.location(*macro)});
  return call.end;
}

HostTilingStruct HostSource::parse(const Definition& definition) {
  refuse_if_skipped(definition.name);
  const auto guess = own_.guesses.upper_bound(definition.where.line);
  if (guess != own_.guesses.end() && *guess < definition.body.last->line) {
    throw Error(
        ErrorKind::source, Location{definition.where.file, *guess},
        "the fields of '" + definition.name +
            "' depend on a macro that this file does not define; define it here, or drop the condition");
  }

  HostTilingStruct parsed{definition.name, {}, false, definition.where};
  for (const Token* token = definition.body.first; token < definition.body.last;) {
    // An #include could add fields, so it is refused with everything else that is not one.
    const bool harmless = token->is(";") || (token->kind == Token::Kind::directive &&
                                             token->text.find("include") == std::string_view::npos);
    token = harmless ? token + 1 : read_field(token, definition.body.last, parsed);
  }
  std::set<std::string_view> names;
  for (const HostTilingField& field : parsed.fields) {
    if (!names.insert(field.name).second) {
      throw Error(ErrorKind::source, field.where,
                  "'" + parsed.name + "' already has a field '" + field.name + "'");
    }
  }
  return parsed;
}

const Token* HostSource::read_field(const Token* macro, const Token* last, HostTilingStruct& owner) {
  if (!macro->is(kScalar) && !macro->is(kArray) && !macro->is(kStruct)) {
    tokens_.fail(*macro, "'" + std::string(macro->text) + "' in the struct '" + owner.name +
                             "' is not a field, and kiln expands no macros here" +
                             suggest(macro->text, {kScalar, kArray, kStruct}));
  }
  const Call call = read_call(macro, last, macro->is(kArray) ? "type, length, name" : "type, name");
  HostTilingField& field = owner.fields.emplace_back();
  field.where = tokens_.location(*macro);
  field.name = read_name(call.arguments.back(), "field");
  field.is_struct = macro->is(kStruct);
  const TokenRange type = call.arguments[0];
  // The kernel sees every struct without its namespace.
  const bool qualified = type.size() > 1 && type.last[-2].is("::");
  field.type = field.is_struct ? read_name(qualified ? TokenRange{type.last - 1, type.last} : type, "struct")
                               : read_scalar_type(type);
  if (macro->is(kArray)) field.length = read_length(call.arguments[1]);
  return call.end;
}

std::string HostSource::read_scalar_type(TokenRange argument) const {
  std::string spelling = spell(argument);
  if (spelling == "float" || spelling == "double" || spelling == "char") return spelling;
  const std::optional<IntegerType> type = builtin_integer_type(argument);
  if (!type) {
    tokens_.fail(argument[0], "a field cannot have the type '" + spelling +
                                  "'; use a built-in or <cstdint> number type, or " + std::string(kStruct));
  }
  if (type->width == 1) return "bool";
  return (type->is_signed ? "int" : "uint") + std::to_string(type->width) + "_t";
}

std::uint64_t HostSource::read_length(TokenRange argument) {
  for (const Token& token : argument) refuse_if_skipped(token.text);
  const Integer length = constants_.evaluate(argument, "the array length");
  if (length.bits == 0 || length.bits > kMaxArrayLength) {
    tokens_.fail(argument[0], "the array length '" + spell(argument) + "' must be from 1 to " +
                                  std::to_string(kMaxArrayLength));
  }
  return length.bits;
}

void HostSource::refuse_if_skipped(std::string_view name) const {
  for (const ActiveText& file : files_) {
    const auto skipped = file.skipped_names.find(name);
    if (skipped == file.skipped_names.end()) continue;
    throw Error(
        ErrorKind::source, skipped->second,
        "'" + std::string(name) +
            "' depends on a macro that this file does not define; define it here, or drop the condition");
  }
}

}  // namespace kiln::cann
