#include "pipeline/export/editor_line.h"

#include <sys/utsname.h>

#include <algorithm>
#include <set>

#include "gnu/flags.h"
#include "support/text.h"

namespace kiln {
namespace {

/// Whether a flag bears on how a source is read, and means the same to every Clang.
bool is_for_editors(const Flag& flag) {
  constexpr std::string_view kPatterns =
      "-x* -std=* -O* -W* -w -pedantic* -nostdinc* -stdlib=* --sysroot* -isysroot* --gcc-toolchain* @* "
      "-fexceptions -fno-exceptions -frtti -fno-rtti -fsigned-char -funsigned-char -fconstexpr-depth=* "
      "-fconstexpr-steps=* -ftemplate-depth=* -fbracket-depth=*";
  if ((flag.traits & gnu::kForwarded) != 0) return matches("-Wp,-D*", flag.text);
  if ((flag.traits & (gnu::kMacro | gnu::kSearchFolder | gnu::kIncludedFile)) != 0) return true;
  const std::vector<std::string_view> patterns = split(kPatterns, " ");
  return std::any_of(patterns.begin(), patterns.end(),
                     [&](std::string_view pattern) { return matches(pattern, flag.text); });
}

}  // namespace

std::optional<Job> job_for_editors(const BinaryToBuild& binary, const Job& job) {
  const auto source = std::find_if(job.args.begin(), job.args.end(),
                                   [](const Arg& arg) { return arg.kind == Arg::Kind::source; });
  if (source == job.args.end()) return std::nullopt;
  const ToolchainProfile& profile = *binary.target->profile;
  if (!profile.has_list("editor")) return job;
  const auto object = std::find_if(job.args.begin(), job.args.end(),
                                   [](const Arg& arg) { return arg.kind == Arg::Kind::output; });
  if (object == job.args.end()) return std::nullopt;

  const Roots& roots = binary.scope.roots;
  std::set<std::string> given;
  for (const Flag& flag : flags_of(job.args, roots)) given.insert(flag.text);
  Args edited = job.args;
  Facts facts = profile.facts_of(*binary.unit);
  if (utsname system{}; ::uname(&system) == 0) facts.variables.emplace("machine", system.machine);
  profile.edit("editor", *binary.unit, facts, edited);

  Job result{job.variant, job.program};
  Args rest;
  for (const Flag& flag : flags_of(edited, roots)) {
    // A header that the list adds stands for what the real compiler knows before it reads anything.
    const bool goes_first = (flag.traits & gnu::kIncludedFile) != 0 && given.count(flag.text) == 0;
    if (is_for_editors(flag)) append(goes_first ? result.args : rest, words_of(edited, flag));
  }
  append(result.args, rest);
  const Path file = source->path.root == Root::work ? binary.unit->source : source->path;
  // Whoever runs this line must not replace the object of an exported build.
  append(result.args, {"-Wno-unknown-warning-option", "-c", Arg::source({Root::none, roots.absolute(file)}),
                       "-o", Arg::output({object->path.root, object->path.name + ".editor"})});
  return result;
}

}  // namespace kiln
