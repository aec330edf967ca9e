#include "support/variables.h"

#include "kiln/value.h"
#include "support/text.h"

namespace kiln {

std::string substitute(std::string_view text, const Variables& variables, const Location& where) {
  std::string result;
  for (std::size_t dollar = 0; (dollar = text.find('$')) != std::string_view::npos;) {
    result.append(text.substr(0, dollar));
    text.remove_prefix(dollar);
    if (!starts_with(text, "${")) {
      result += '$';
      text.remove_prefix(starts_with(text, "$$") ? 2 : 1);
      continue;
    }
    const std::size_t end = text.find('}');
    if (end == std::string_view::npos) {
      throw Error(ErrorKind::configuration, where, "'${' is not closed; write '$$' for a dollar sign");
    }
    const std::string_view name = text.substr(2, end - 2);
    const std::optional<std::string> value = variables.find(name);
    if (!value) {
      throw Error(ErrorKind::configuration, where,
                  "the variable '" + std::string(name) + "' is not set" + suggest(name, variables.names()));
    }
    result += *value;
    text.remove_prefix(end + 1);
  }
  return result.append(text);
}

}  // namespace kiln
