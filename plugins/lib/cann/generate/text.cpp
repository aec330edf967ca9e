#include "cann/generate/text.h"

#include <algorithm>
#include <cctype>
#include <stdexcept>

#include "cann/generate/tiling_header.h"
#include "kiln/error.h"
#include "util/text.h"

namespace kiln::cann {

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

std::string comma_separated(const std::vector<std::string>& items) {
  return join(items, ", ");
}

const std::string& checked_identifier(const std::string& name, std::string_view what) {
  if (!is_c_identifier(name)) {
    throw Error(ErrorKind::configuration,
                "the " + std::string(what) + " '" + name +
                    "' is not a C++ name; use letters, digits and '_', and start with no digit");
  }
  return name;
}

const std::string& checked_struct_name(const std::string& name) {
  const auto allowed = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view("_:<> ").find(c) != std::string_view::npos;
  };
  if (name.empty() || !std::all_of(name.begin(), name.end(), allowed)) {
    throw Error(ErrorKind::configuration,
                "the tiling struct '" + name + "' is not a plain type name; give it an alias with 'using'");
  }
  return name;
}

std::string size_record(const std::string& name, const std::string& variable) {
  return fill(
      "__attribute__((used, section(\"${prefix}${name}\")))\n"
      "static const uint64_t ${variable} = sizeof(${name});\n",
      {{"prefix", kTilingSizeSectionPrefix}, {"name", checked_struct_name(name)}, {"variable", variable}});
}

}  // namespace kiln::cann
