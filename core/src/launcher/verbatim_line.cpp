#include "launcher/verbatim_line.h"

#include <utility>

#include "gnu/flags.h"
#include "support/file.h"
#include "support/text.h"

namespace kiln {
namespace {

/// What a tool reads from such a path, or writes to it, is not in its record.
void check_names_no_stream(const gnu::Option& option, const std::string& word) {
  if (option.has(gnu::kMacro)) return;
  for (const std::string_view text : {std::string_view(word), option.value}) {
    for (const std::string_view piece : split(text, "=,@")) {
      if (piece == "-" || (is_special_path(piece) && piece != "/dev/null"))
        throw NotUnderstood{"'" + std::string(piece) + "' is not a plain path"};
    }
  }
}

void check_is_visible(const gnu::Option& option, const std::string& written) {
  if (option.has(gnu::kLacksValue)) throw NotUnderstood{written + " lacks its value"};
  if (option.has(gnu::kVolatile)) throw NotUnderstood{written + " depends on the machine or the moment"};
  if (option.has(gnu::kReadsOptions)) throw NotUnderstood{written + " may hide other flags"};
  if (option.has(gnu::kUsesModules)) throw NotUnderstood{written + " keeps modules in a cache of its own"};
}

}  // namespace

VerbatimLine parse_verbatim_line(const Args& words, bool is_compiler) {
  VerbatimLine line;
  bool stops_early = false;
  bool may_be_a_value = false;
  for (const gnu::Option& option : gnu::parse(words)) {
    const std::string& word = words[option.first].text;
    const std::string value(option.value);
    const std::string written = option.size == 1 ? word : word + " " + value;
    check_names_no_stream(option, word);
    check_is_visible(option, written);
    const bool follows_unknown_flag = std::exchange(may_be_a_value, option.has(gnu::kUnknown));
    if (option.has(gnu::kInput)) {
      if (is_file(value)) {
        line.inputs.push_back(value);
        if (!gnu::is_source_file(value)) line.foreign.extensions.emplace_back(extension_of(value));
      } else if (!follows_unknown_flag) {
        // This also keeps out what is no compiler, as in "ar qc x.a" and "cmake -E touch x.c".
        throw NotUnderstood{value + " is not a regular file"};
      }
    } else if (option.has(gnu::kNamesOutput) && !option.has(gnu::kForwarded)) {
      line.output = value;
    } else if (option.name == "-x") {
      line.foreign.languages.push_back(value);
    } else if (word == "-c" || option.has(gnu::kMakesNoObject)) {
      stops_early = true;
      line.only_preprocesses |= word == "-E" || word == "-M" || word == "-MM";
    } else if (!option.has(gnu::kKnownToLauncher)) {
      line.foreign.flags.push_back(written);
    }
  }
  if (line.inputs.empty() && (!is_compiler || line.output.empty())) throw NotUnderstood{"it names no input"};
  if (!stops_early && line.output.empty() && !is_compiler)
    throw NotUnderstood{"it has none of -c, -S, -E and -o"};
  line.links = !stops_early;
  return line;
}

}  // namespace kiln
