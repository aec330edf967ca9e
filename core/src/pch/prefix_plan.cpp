#include "pch/prefix_plan.h"

#include <algorithm>

#include "gnu/compiler_line.h"
#include "pch/leading_includes.h"
#include "support/text.h"

namespace kiln {
namespace {

constexpr const char* kNothingToShare = "the source does not start with an #include";

bool has_flag(const Args& args, std::string_view pattern) {
  return std::any_of(args.begin(), args.end(), [&](const Arg& arg) { return matches(pattern, arg.text); });
}

std::string macro_of(std::string_view flag) {
  if (!starts_with(flag, "-D") && !starts_with(flag, "-U")) return {};
  return std::string(flag.substr(2, flag.find_first_of("=(") - 2));
}

/// Whether a #define after the prefix can stand for this flag.
bool can_follow_the_prefix(const Flag& flag, const std::vector<Flag>& all) {
  const std::string macro = macro_of(flag.text);
  const auto names_it = [&](const Flag& other) { return macro_of(other.text) == macro; };
  // The driver itself reacts to reserved names such as _FORTIFY_SOURCE.
  return starts_with(flag.text, "-D") && is_identifier(macro) && macro[0] != '_' &&
         !starts_with(flag.text.substr(2 + macro.size()), "(") && !ends_with(trim(flag.text), "\\") &&
         !contains(flag.text, "/*") && flag.text.find_first_of("\r\n") == std::string::npos &&
         std::count_if(all.begin(), all.end(), names_it) == 1;
}

LeadingIncludes includes_of(const std::string& file, const Roots& roots) {
  return leading_includes(try_read_file(roots.absolute(roots.parse(file))).value_or(""));
}

/// Makes __FILE__ in a header beside the source what it would be without a prefix.
Args path_flags(const PrefixHeader& header) {
  if (!contains(header.body(), kWorkingFolder)) return {};
  return {"-ffile-prefix-map=" + std::string(kWorkingFolder) + "="};
}

}  // namespace

void PrefixPlan::refuse(std::string reason, bool blames_compiler) {
  if (!refusal_) refusal_ = {std::move(reason), blames_compiler};
}

std::string PrefixPlan::quoted(const std::string& path) {
  if (path.find_first_of("\"\\\n\r") != std::string::npos)
    refuse("the path " + path + " cannot stand in an #include");
  return "\"" + path + "\"";
}

void PrefixPlan::check_command() {
  if (const auto flag = find_untracked_flag(job_.args, false))
    refuse("kiln cannot track what " + *flag + " does");
  if (const auto flag = find_option(job_.args, gnu::kUnsafeWithPch))
    refuse("with " + *flag + ", a prefix could change the object");
  if (!has_flag(job_.args, "-x*") && !matches(".c*", lower(extension_of(job_.prefix->source.name))))
    refuse("the source is not C++");
}

void PrefixPlan::ask_compiler(const Step& step, CompilerChecks& checks) {
  const CompilerFamily family = checks.family_of(step);
  if (family == CompilerFamily::other) refuse("the compiler is neither GCC nor Clang", true);
  if (family == CompilerFamily::unknown) refuse("the compiler gave no answer when asked about itself");
  is_clang_ = family == CompilerFamily::clang;
}

PrefixPlan::PrefixPlan(const Step& step, CompilerChecks& checks, std::optional<Refusal> known)
    : job_(*step.job()), roots_(step.scope->roots), refusal_(std::move(known)) {
  const Prefix& request = *job_.prefix;
  const std::string source = roots_.spell(request.source);
  if (!refusal_) check_command();
  if (!refusal_) sort_flags();
  if (!refusal_ && header_.forced.empty() && includes_of(source, roots_).includes.empty())
    refuse(kNothingToShare);
  if (!refusal_) ask_compiler(step, checks);
  if (refusal_) return;

  header_.preamble = request.preamble;
  add_includes_of(source, true);
  const auto named = std::find_if(names_.begin(), names_.end(), [&](const std::string& name) {
    return name_of(name) == name_of(request.header);
  });
  shorten(std::min(names_.size(), static_cast<std::size_t>(named - names_.begin()) + 1), "");
  identity_ = shell_line(command_of(job_.program, shared_flags_, roots_)) + "\n" + header_.body();
}

void PrefixPlan::sort_flags() {
  const std::vector<std::string>& varying = job_.prefix->variant_macros;
  const std::vector<Flag> flags = flags_of(job_.args, roots_);
  Args undefine;
  for (const Flag& flag : flags) {
    const Args words = words_of(job_.args, flag);
    if (words[0].text == "-include") {
      // The compiler looks in its working folder first, and then spells the name with "./".
      const std::string name = roots_.spell(words.back().path);
      const bool is_local =
          words.back().path.root == Root::project && is_file(roots_.absolute(words.back().path));
      header_.forced.push_back({quoted(is_local ? std::string(kWorkingFolder) + "./" + name : name)});
      continue;
    }
    append(rest_of_command_, words);
    const std::string macro = macro_of(flag.text);
    if (std::find(varying.begin(), varying.end(), macro) != varying.end() &&
        can_follow_the_prefix(flag, flags)) {
      // GCC refuses a prefix if a macro that it mentions comes from the command line.
      header_.variant_macros.push_back(macro);
      definitions_.push_back(flag.text.substr(2));
      undefine.emplace_back("-U" + macro);
    } else if (words[0].kind != Arg::Kind::source && flag.text != "-c") {
      append(shared_flags_, words);
    }
  }
  append(rest_of_command_, undefine);
  shared_flags_ = without_outputs(shared_flags_);
}

/// A quoted name is looked for beside its file first, but the generated header lies elsewhere.
std::string PrefixPlan::operand_beside(const std::string& file, const std::string& name) {
  const std::string folder(parent_of(file));
  const std::string path = join_path(folder.empty() && is_clang_ ? "." : folder, name);
  if (starts_with(name, "/") || !is_file(roots_.absolute(roots_.parse(path)))) return quoted(name);
  if (contains(try_read_file(roots_.absolute(roots_.parse(path))).value_or(""), "include_next"))
    refuse("#include_next in " + name + " would search other folders");

  const auto first_folder = std::find_if(job_.args.begin(), job_.args.end(),
                                         [](const Arg& arg) { return arg.kind == Arg::Kind::search_folder; });
  const bool is_searched_first = first_folder != job_.args.end() && first_folder->text == "-I" &&
                                 !has_flag(job_.args, "-iquote*") &&
                                 roots_.spell(first_folder->path) == folder;
  if (is_searched_first) return quoted(name);
  if (starts_with(path, "/")) return quoted(path);
  if (has_flag(job_.args, "-f*-prefix-map=*")) refuse("a prefix map could rename " + path);
  return quoted(std::string(kWorkingFolder) + path);
}

void PrefixPlan::add_includes_of(const std::string& file, bool is_source) {
  LeadingIncludes leading = includes_of(file, roots_);
  // A source that is included by a generated one is found through -I, and so spelled with its folder.
  const bool is_included = is_source && std::none_of(job_.args.begin(), job_.args.end(), [&](const Arg& arg) {
                             return arg.kind == Arg::Kind::source && arg.path == job_.prefix->source;
                           });
  const std::string spelled = is_included && !contains(file, "/") ? "./" + file : file;
  quoted(spelled);
  for (const LeadingIncludes::Include& include : leading.includes) {
    if (is_source) places_.push_back(spelled + ":" + std::to_string(include.line));
    header_.includes.push_back(
        {include.quoted ? operand_beside(spelled, include.name) : "<" + include.name + ">",
         is_source ? std::string(PrefixHeader::kSource) : spelled,
         is_source ? static_cast<int>(places_.size()) : include.line, std::exchange(leading.guard, {})});
    names_.push_back(include.name);
  }
}

bool PrefixPlan::shorten(std::size_t index, const std::string& file) {
  // An include notes one guard, so the prefix cannot end inside a header that itself opens a guarded one.
  const bool may_enter = !file.empty() && header_.includes.at(index).guard.empty();
  header_.includes.resize(index);
  names_.resize(index);
  if (may_enter) add_includes_of(file, false);
  check_usable();
  return names_.size() > index;
}

void PrefixPlan::check_usable() {
  if (header_.includes.empty() && header_.forced.empty()) refuse(kNothingToShare);
  if (!may_hide_paths(job_.args)) return;
  if (is_clang_) refuse("Clang's debug information differs when it uses a precompiled header");
  if (!path_flags(header_).empty())
    refuse("the debug information of a header beside the source would differ");
}

bool PrefixPlan::asks_for_warnings() const {
  return std::any_of(job_.args.begin(), job_.args.end(), [](const Arg& arg) {
    return starts_with(arg.text, "-W") && !starts_with(arg.text, "-Wno-") && !matches("-W?,*", arg.text) &&
           arg.text != "-Werror";
  });
}

std::vector<std::string> PrefixPlan::group() const {
  std::vector<std::string> group = header_.variant_macros;
  if (asks_for_warnings()) group.push_back(roots_.spell(job_.prefix->source));
  return group;
}

std::string PrefixPlan::summary() const {
  return names_.empty() ? "the forced includes" : join(names_, ", ");
}

Args PrefixPlan::precompile_flags(const Path& header, const Path& mark, bool only_preprocess) const {
  Args args = shared_flags_;
  append(args, path_flags(header_));
  append(args, {"-H", "-Wfatal-errors"});
  const bool names_a_dialect = is_clang_ && has_flag(shared_flags_, "-x*");
  if (!names_a_dialect) append(args, {"-x", "c++-header"});
  if (only_preprocess) {
    append(args, {"-E", "-P", "-dD", "-w", "-D" + std::string(PrefixHeader::kProofMacro)});
  } else if (is_clang_) {
    // Clang wants its inputs as they were. kiln checks their contents, and the generated ones will be gone.
    // (Turning its check off altogether would also lose the value of __COUNTER__.)
    append(args, {"-Xclang", "-fno-pch-timestamp", "-Xclang",
                  Arg(Arg::Kind::input, header, "-fmodules-embed-file="), "-Xclang",
                  Arg(Arg::Kind::input, mark, "-fmodules-embed-file=")});
    // A dialect may have no "-header" form.
    if (names_a_dialect) append(args, {"-c", "-Xclang", "-emit-pch"});
  }
  return args;
}

Args PrefixPlan::using_prefix(const PrefixHeader& header, const std::string& precompiled,
                              const std::string& definitions) const {
  Args args = rest_of_command_;
  append(args, path_flags(header));
  append(args, is_clang_ ? Args{"-include-pch", precompiled}
                         : Args{"-include", precompiled.substr(0, precompiled.rfind('.'))});
  append(args, {"-include", definitions});
  return args;
}

std::optional<Args> PrefixPlan::listing_definitions(const PrefixHeader& header,
                                                    const std::string& precompiled) const {
  if (!is_clang_) return std::nullopt;
  Args args = shared_flags_;
  append(args, path_flags(header));
  if (!has_flag(args, "-x*")) append(args, {"-x", "c++"});
  append(args, {"-include-pch", precompiled, "-w", "-S", "-emit-llvm", "-o", "-", "/dev/null"});
  return args;
}

std::string PrefixPlan::as_for_any_variant(std::string text) const {
  for (const std::string& definition : definitions_) {
    const std::size_t equals = definition.find('=');
    if (equals != npos && is_identifier(definition.substr(equals + 1)))
      replace_all(text, definition.substr(equals + 1), definition.substr(0, equals));
  }
  return text;
}

std::string PrefixPlan::as_without_prefix(std::string text) const {
  // From the last, so that ":1" does not match the start of ":12".
  for (std::size_t number = places_.size(); number > 0 && !text.empty(); --number) {
    replace_all(text, std::string(PrefixHeader::kSource) + ":" + std::to_string(number), places_[number - 1]);
  }
  replace_all(text, kWorkingFolder, "");
  return text;
}

}  // namespace kiln
