#include "launcher/verbatim_line.h"

#include <algorithm>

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

bool may_read_output(const VerbatimLine& line, const Args& words) {
  const std::string_view name = name_of(line.output);
  const std::string library =
      starts_with(name, "lib") ? std::string(name.substr(3, name.find('.') - 3)) : std::string(name);
  const std::vector<gnu::Option> options = gnu::parse(words);
  return std::any_of(options.begin(), options.end(), [&](const gnu::Option& option) {
    if (option.has(gnu::kInput)) return is_same_file(std::string(option.value), line.output);
    return option.has(gnu::kReadsFile) && contains(option.value, library);
  });
}

}  // namespace

VerbatimLine parse_verbatim_line(const Args& words) {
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
  if (line.inputs.empty()) throw NotUnderstood{"it names no input"};
  if (!stops_early && line.output.empty()) throw NotUnderstood{"it has none of -c, -S, -E and -o"};
  line.links = !stops_early;
  line.replaces_output = line.links && !is_link(line.output) && is_file(line.output) &&
                         magic_of(line.output) == "\177ELF" && !may_read_output(line, words);
  return line;
}

}  // namespace kiln
