#include "cann/generate/text.h"

#include <algorithm>
#include <cctype>

#include "cann/generate/tiling_header.h"
#include "kiln/error.h"

namespace kiln::cann {

const std::string& checked_identifier(const std::string& name, std::string_view what) {
  if (!util::is_c_identifier(name)) {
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
