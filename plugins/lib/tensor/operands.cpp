#include "tensor/operands.h"

#include <algorithm>
#include <boost/lexical_cast/try_lexical_convert.hpp>
#include <cmath>
#include <map>
#include <set>
#include <sstream>

#include "util/text.h"

namespace kiln::tensor {
namespace {

Operand::Param read_param(const Value& operand) {
  if (!operand["param"]) return Operand::Param::required;
  return static_cast<Operand::Param>(operand["param"].choice({"required", "optional", "dynamic"}));
}

template <typename Entry>
[[noreturn]] void fail_unknown(const Value& word, const std::string& what, const std::vector<Entry>& table) {
  std::vector<std::string_view> names;
  names.reserve(table.size());
  for (const Entry& entry : table) names.push_back(entry.name);
  word.fail("unknown " + what + " '" + word.text() + "'" + suggest(word.text(), names));
}

const DataType& find_dtype(const Value& word, const TensorTypes& types) {
  const std::string_view name = util::without_prefix(util::without_prefix(word.text(), "ge::"), "DT_");
  for (const DataType& dtype : types.dtypes) {
    const bool is_cxx_name = dtype.bits != 0 && name == dtype.cxx;
    if (same_key(name, dtype.name) || same_key(name, util::without_prefix(dtype.macro, "DT_")) ||
        is_cxx_name) {
      return dtype;
    }
  }
  fail_unknown(word, "dtype", types.dtypes);
}

const Format& find_format(const Value& word, const TensorTypes& types) {
  const std::string_view name = util::without_prefix(util::without_prefix(word.text(), "ge::"), "FORMAT_");
  for (const Format& format : types.formats) {
    if (same_key(name, format.name)) return format;
  }
  fail_unknown(word, "format", types.formats);
}

/// An item of `init_value` is a number of the output's own dtype, or `{dtype, value}`.
decltype(InitValue::number) read_init_number(const Value& item) {
  const bool is_map = item.type() == Value::Type::map;
  if (is_map) {
    item.expect_keys({"dtype", "value"});
    item.at("dtype").text();
  }
  const Value& number = is_map ? item.at("value") : item;
  using boost::conversion::try_lexical_convert;
  if (std::int64_t whole = 0; try_lexical_convert(number.text(), whole)) return whole;
  if (std::uint64_t large = 0; number.text()[0] != '-' && try_lexical_convert(number.text(), large))
    return large;
  if (double real = 0; try_lexical_convert(number.text(), real) && std::isfinite(real)) return real;
  number.fail("'" + number.text() + "' is no initial value; write a decimal number, such as 0, -1 or 0.5");
}

long double number_of(const InitValue& initial) {
  return std::visit([](auto number) -> long double { return number; }, initial.number);
}

InitValue read_init_value(const Value& item, const DataType& own, const TensorTypes& types) {
  const InitValue initial{item.type() == Value::Type::map ? &find_dtype(item["dtype"], types) : &own,
                          read_init_number(item)};
  const DataType& dtype = *initial.dtype;
  const bool is_signed = boost::starts_with(dtype.name, "int");
  if (!is_signed && !boost::starts_with(dtype.name, "uint")) return initial;
  const long double number = number_of(initial);
  const long double end = std::ldexp(1.0L, static_cast<int>(dtype.bits) - (is_signed ? 1 : 0));
  if (number != std::trunc(number) || number >= end || number < (is_signed ? -end : 0))
    item.fail("this initial value does not fit the dtype " + dtype.name);
  return initial;
}

/// The length that all lists of several dtypes, formats or initial values share.
std::size_t count_positions(const Value& inputs, const Value& outputs) {
  const Value* longest = nullptr;
  for (const Value* list : {&inputs, &outputs}) {
    for (const Value& operand : list->items()) {
      for (const Value* choices : {&operand["dtype"], &operand["format"], &operand["init_value"]}) {
        if (choices->items().size() <= 1) continue;
        if (longest == nullptr) longest = choices;
        if (choices->items().size() != longest->items().size()) {
          choices->fail("this list has " + std::to_string(choices->items().size()) +
                        " entries, but the one at " + longest->where().str() + " has " +
                        std::to_string(longest->items().size()) +
                        "; each position is one binary, so give one value or as many as there");
        }
      }
    }
  }
  return longest == nullptr ? 1 : longest->items().size();
}

std::vector<Operand> read_position(const Value& list, std::size_t position, const TensorTypes& types) {
  const auto pick = [&](const Value& choices) -> const Value& {
    return choices.items()[choices.items().size() == 1 ? 0 : position];
  };
  const Value plain_format("ND");
  std::vector<Operand> operands;
  for (const Value& fields : list.items()) {
    Operand& operand = operands.emplace_back(Operand{fields["name"].text(), read_param(fields)});
    if (!fields["dtype"]) continue;
    operand.dtype = &find_dtype(pick(fields["dtype"]), types);
    operand.format = &find_format(fields["format"] ? pick(fields["format"]) : plain_format, types);
    if (!fields["init_value"].items().empty())
      operand.init_value = read_init_value(pick(fields["init_value"]), *operand.dtype, types);
  }
  return operands;
}

/// Positions with the same types are one binary, whose sidecar has room for one value.
void check_same_init_values(const Operands& first, const Operands& again, const Value& outputs) {
  for (std::size_t index = 0; index < first.outputs.size(); ++index) {
    const std::optional<InitValue>& kept = first.outputs[index].init_value;
    const std::optional<InitValue>& other = again.outputs[index].init_value;
    if (!kept || !other || (kept->dtype == other->dtype && number_of(*kept) == number_of(*other))) continue;
    outputs.items()[index]["init_value"].fail(
        "positions with the same dtypes and formats are one binary, so they need the same initial value");
  }
}

}  // namespace

TensorTypes::TensorTypes(const Value& profile_values) {
  for (const Value& row : profile_values.at("dtypes").fields()) {
    DataType& dtype = dtypes.emplace_back(DataType{row.key()});
    if (!(std::istringstream(row.text()) >> dtype.number >> dtype.macro >> dtype.cxx >> dtype.bits)) {
      row.fail("expected a number, a macro, a C++ type and a width in bits, as in '1 DT_FLOAT16 half 16'");
    }
  }
  for (const Value& row : profile_values.at("formats").fields()) formats.push_back({row.key(), row.number()});
}

std::vector<Operand> Operands::all() const {
  std::vector<Operand> both = inputs;
  both.insert(both.end(), outputs.begin(), outputs.end());
  return both;
}

std::vector<std::string> Operands::macros() const {
  std::vector<std::string> flags;
  std::set<std::string> seen;
  for (const Operand& operand : all()) {
    std::string name = boost::to_upper_copy(operand.name);
    if (!seen.insert(name).second) name += "_REF";
    if (operand.dtype == nullptr) continue;
    flags.push_back("-DDTYPE_" + name + "=" + operand.dtype->cxx);
    flags.push_back("-DORIG_DTYPE_" + name + "=" + operand.dtype->macro);
    flags.push_back("-DFORMAT_" + name + "=" + operand.format->macro());
  }
  return flags;
}

std::string Operands::lookup_key() const {
  std::string key;
  for (const Operand& operand : all()) {
    if (operand.param == Operand::Param::optional) continue;
    key += "/" + std::to_string(operand.dtype->number) + "," + std::to_string(operand.format->number);
  }
  return key;
}

bool any_is(const std::vector<Operand>& operands, Operand::Param param) {
  return std::any_of(operands.begin(), operands.end(),
                     [&](const Operand& operand) { return operand.param == param; });
}

void check_operands(const Value& list) {
  std::set<std::string> names;
  for (const Value& operand : list.items()) {
    operand.expect_keys({"name", "dtype", "format", "param", "init_value"});
    const Value& initial = operand["init_value"];
    if (initial && !same_key(list.key(), "outputs")) initial.fail("only an output can have an 'init_value'");
    if (initial && !operand["dtype"]) initial.fail("an output with an 'init_value' needs a 'dtype'");
    for (const Value& item : initial.items()) read_init_number(item);
    const Value& name = operand.at("name");
    if (!names.insert(boost::to_upper_copy(util::read_identifier(name))).second) {
      name.fail("there is already an operand named '" + name.text() + "'");
    }
    if (read_param(operand) != Operand::Param::optional) operand.at("dtype");
    for (const Value* choices : {&operand["dtype"], &operand["format"]}) {
      if (*choices && choices->texts().empty()) choices->fail("'" + choices->key() + "' must not be empty");
    }
  }
}

std::vector<Operands> read_operands(const Value& inputs, const Value& outputs, const TensorTypes& types) {
  std::vector<Operands> combinations;
  std::map<std::vector<std::string>, std::size_t> seen;
  const std::size_t positions = count_positions(inputs, outputs);
  for (std::size_t position = 0; position < positions; ++position) {
    Operands operands{read_position(inputs, position, types), read_position(outputs, position, types)};
    const auto [first, is_new] = seen.try_emplace(operands.macros(), combinations.size());
    if (is_new) {
      combinations.push_back(std::move(operands));
    } else {
      check_same_init_values(combinations[first->second], operands, outputs);
    }
  }
  return combinations;
}

}  // namespace kiln::tensor
