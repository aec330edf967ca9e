#include "util/text.h"

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <cctype>
#include <sstream>
#include <stdexcept>

namespace kiln::util {

std::string_view without_prefix(std::string_view text, std::string_view prefix) {
  return same_key(text.substr(0, prefix.size()), prefix) ? text.substr(prefix.size()) : text;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream{std::string(text)};
  for (std::string part; std::getline(stream, part, separator);) {
    boost::trim(part);
    if (!part.empty()) parts.push_back(part);
  }
  return parts;
}

std::string folded(std::string name) {
  name.erase(std::remove(name.begin(), name.end(), '_'), name.end());
  return boost::to_lower_copy(name);
}

std::string fill(std::string_view pattern,
                 std::initializer_list<std::pair<std::string_view, std::string_view>> values) {
  std::string text;
  for (std::size_t open = 0; (open = pattern.find("${")) != std::string_view::npos;) {
    const std::size_t close = pattern.find('}', open);
    const std::string_view name = pattern.substr(open + 2, close - open - 2);
    const auto* value =
        std::find_if(values.begin(), values.end(), [&](const auto& item) { return item.first == name; });
    if (value == values.end()) throw std::logic_error("no value for ${" + std::string(name) + "}");
    text.append(pattern.substr(0, open)).append(value->second);
    pattern.remove_prefix(close + 1);
  }
  return text.append(pattern);
}

bool is_c_identifier(std::string_view text) {
  const auto continues = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) == 0 &&
         std::all_of(text.begin(), text.end(), continues);
}

const std::string& read_identifier(const Value& value) {
  if (!is_c_identifier(value.text())) {
    value.fail("'" + value.text() + "' must consist of letters, digits and '_', and not start with a digit");
  }
  return value.text();
}

}  // namespace kiln::util
