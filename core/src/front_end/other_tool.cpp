#include "front_end/other_tool.h"

#include <algorithm>

#include "support/file.h"
#include "support/shared_library.h"
#include "support/text.h"

namespace kiln {

std::optional<std::string> find_other_tool(const std::vector<std::string>& names,
                                           const Environment& environment) {
  const std::vector<std::string_view> tried = split(environment[kHandedToVariable], ":");
  const auto is_other = [&](const std::string& program) {
    return !is_same_file(program, own_binary()) && name_of(real_path(program)) != "kiln" &&
           std::none_of(tried.begin(), tried.end(), [&](std::string_view earlier) {
             return is_same_file(program, std::string(earlier));
           });
  };
  for (const std::string& name : names) {
    for (const std::string_view folder : split(environment["PATH"], ":")) {
      std::optional<std::string> program = environment.find_program(join_path(folder, name));
      if (program && is_other(*program)) return program;
    }
  }
  return std::nullopt;
}

Environment environment_for_other_tool(const std::string& program, Environment environment) {
  environment.variables[kHandedToVariable] += program + ":";
  const auto wrapped = environment.variables.extract("KILN_WRAP_PROGRAMS");
  if (wrapped.empty() || wrapped.mapped().empty()) return environment;
  std::string path = ":" + environment["PATH"];
  const std::string entry = ":" + wrapped.mapped() + ":";
  while (contains(path, entry)) replace_all(path, entry, ":");
  environment.variables["PATH"] = path.substr(1);
  return environment;
}

}  // namespace kiln
