#include "ascend/init/datum.h"

#include <utility>

#include "cann/scan/integer.h"
#include "util/text.h"

namespace kiln::cann {
namespace {

bool is_whole(const std::string& decimal) {
  return decimal.find_first_not_of("0123456789") == std::string::npos;
}

}  // namespace

bool is_plain(const Datum& datum) {
  return !datum.is<Datum::List>() && !datum.is<Datum::Bound>();
}

Datum list_of(Data items) {
  return {std::make_shared<Data>(std::move(items))};
}

Datum copy_of(const Datum& datum) {
  if (datum.is<Datum::List>()) return list_of(*datum.as<Datum::List>());
  return datum.is<BuilderPointer>() ? Datum{datum.as<BuilderPointer>()->copy()} : datum;
}

Datum braced_list(Data items) {
  return items.size() == 1 && items[0].is<Datum::List>() ? copy_of(items[0]) : list_of(std::move(items));
}

Data items_between(const Datum& first, const Datum& last) {
  const auto& begin = first.as<Datum::Bound>();
  const auto& end = last.as<Datum::Bound>();
  if (begin.list != end.list || begin.is_end || !end.is_end) throw NotUnderstood{};
  return *begin.list;
}

bool are_equal(const Datum& a, const Datum& b) {
  const auto text_of = [&](const Datum& datum) {
    const std::string& text =
        a.is<Datum::Number>() ? datum.as<Datum::Number>().decimal : datum.as<Datum::Symbol>().name;
    if (!boost::starts_with(text, "DT_") && !boost::starts_with(text, "FORMAT_") && !is_whole(text))
      throw NotUnderstood{};
    return text;
  };
  return text_of(a) == text_of(b);
}

std::size_t count_in(const Datum& datum) {
  const std::string& count = datum.as<Datum::Number>().decimal;
  if (count.size() > 4 || !is_whole(count)) throw NotUnderstood{};
  return std::stoul(count);
}

Datum::Number number_of(std::string_view literal) {
  const bool is_decimal = literal.find_first_of("xX") == std::string_view::npos;
  if (is_decimal && literal.find_first_of(".eE") != std::string_view::npos)
    return {std::string(literal.substr(0, literal.find_last_not_of("fFlL") + 1))};
  try {
    return {std::to_string(parse_literal(literal).bits)};
  } catch (const NotConstant&) {
    throw NotUnderstood{};
  }
}

}  // namespace kiln::cann
