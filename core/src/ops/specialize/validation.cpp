#include "ops/specialize/validation.h"

#include <algorithm>
#include <filesystem>

#include "gnu/flags.h"
#include "support/text.h"

namespace kiln {
namespace {

constexpr std::string_view kEnableSuperKernel = "--enable-super-kernel";

/// Counts the request's text against the two limits.
class TextBudget {
 public:
  void spend(const std::string& text, SpecializeError::Code code, const std::string& what) {
    if (text.empty()) refuse(code, what + " is empty");
    if (text.size() > kLongestText) refuse(code, what + " is past the limit of " + format_size(kLongestText));
    spent_ += text.size();
    if (spent_ > kMostText) refuse(code, "the request's text is past the limit of " + format_size(kMostText));
  }

 private:
  std::size_t spent_ = 0;
};

/// Why the tool that receives `word` must not; null if it may. The back end's own flags often start with -o.
const char* objection_to(std::string_view word, bool for_back_end) {
  if (starts_with(word, "@") || word == "--config" || starts_with(word, "--config="))
    return "reads options from a file";
  const bool short_form = for_back_end ? word == "-o" || starts_with(word, "-o=") : starts_with(word, "-o");
  bool redirects = short_form || word == "--o" || starts_with(word, "--o=");
  // GCC and the GNU linker take a long option's abbreviations too.
  const std::string_view name = word.substr(0, word.find('='));
  redirects = redirects || (name.size() >= 4 && starts_with("--output", name));
  for (const char* pattern : {"-MF*", "-MJ*", "-MD", "-MMD", "-dependency-file", "--dependency-file*"})
    redirects = redirects || matches(pattern, word);
  return redirects ? "names an output, which kiln does itself" : nullptr;
}

const char* objection_to(std::string_view option, std::string_view previous) {
  if (std::any_of(option.begin(), option.end(), [](unsigned char c) { return c < 0x20 || c == 0x7f; }))
    return "holds a control character";
  if (starts_with(option, "-mllvm=")) return objection_to(option.substr(option.find('=') + 1), true);
  if (matches("-X*=*", option)) return objection_to(option.substr(option.find('=') + 1), false);
  if (!starts_with(option, "-W") || option.substr(std::min<std::size_t>(3, option.size()), 1) != ",")
    return objection_to(option, previous == "-mllvm");
  bool for_back_end = false;
  for (const std::string_view word : split(option.substr(4), ",")) {
    if (const char* objection = objection_to(word, for_back_end)) return objection;
    for_back_end = word == "-mllvm";
  }
  return nullptr;
}

void check_options(const std::vector<std::string>& options, const std::string& list, TextBudget& budget) {
  constexpr std::size_t kMostShown = 80;
  std::string_view awaits_value;
  for (const std::string& option : options) {
    const std::string what = list + "[" + std::to_string(&option - options.data()) + "]";
    budget.spend(option, SpecializeError::invalid_option, what);
    if (const char* objection = objection_to(option, awaits_value))
      refuse(SpecializeError::invalid_option,
             what + ", " + shell_quote(option.substr(0, kMostShown)) + ", " + objection + "; remove it");
    awaits_value = awaits_value.empty() && takes_value(option) ? std::string_view(option) : "";
  }
  // It would take the next word of kiln's own.
  if (!awaits_value.empty())
    refuse(SpecializeError::invalid_option,
           "the last of " + list + ", '" + options.back() + "', needs a value");
}

void check_output(const std::string& output) {
  std::error_code ignored;
  const std::filesystem::path path = std::filesystem::absolute(output, ignored);
  if (!std::filesystem::is_directory(path.parent_path(), ignored))
    refuse(SpecializeError::invalid_input, "cannot write " + output + ": its folder does not exist");
  if (std::filesystem::is_directory(path, ignored))
    refuse(SpecializeError::invalid_input, "cannot write " + output + ": it is a folder");
}

}  // namespace

void refuse(SpecializeError::Code code, const std::string& message) {
  throw SpecializeError(code, Error(ErrorKind::configuration, message));
}

void check_counts(std::size_t arguments, std::size_t options, std::size_t super_kernel_options) {
  if (arguments > kMostArguments)
    refuse(SpecializeError::invalid_input, "there are more than " + count_of(kMostArguments, "argument"));
  if (options > kMostOptions || super_kernel_options > kMostOptions - options)
    refuse(SpecializeError::invalid_input, "there are more than " + count_of(kMostOptions, "option"));
}

Specialization validate(const SpecializeRequest& request, const std::string& output, const EventSink& sink) {
  TextBudget budget;
  budget.spend(request.resource_id, SpecializeError::invalid_input, "the resource id");
  budget.spend(request.entry, SpecializeError::invalid_input, "the kernel entry");
  budget.spend(output, SpecializeError::invalid_input, "the output path");
  check_output(output);
  const std::vector<std::string>& basic = request.options;
  const std::vector<std::string>& super = request.super_kernel_options;
  check_counts(request.arguments.size(), basic.size(), super.size());
  for (const std::string& argument : request.arguments) {
    if (argument.size() > kLongestText)
      refuse(SpecializeError::invalid_input, "a constant is past the limit of " + format_size(kLongestText));
  }
  check_options(basic, "options", budget);
  check_options(super, "super_kernel_options", budget);

  const std::string flag(kEnableSuperKernel);
  if (std::count(basic.begin(), basic.end(), flag) != 0)
    refuse(SpecializeError::invalid_option, flag + " belongs among the super-kernel options");
  const auto enabled = std::count(super.begin(), super.end(), flag);
  if (enabled > 1) refuse(SpecializeError::invalid_option, flag + " is given more than once");
  if (enabled == 0 && !super.empty() && sink)
    sink({Event::Kind::warning, "",
          "the super-kernel options are dropped, as " + flag + " is not among them"});

  Specialization result{request.entry, 0, request.arguments, {basic.begin(), basic.end()}, enabled == 1};
  for (const std::string& option : super) {
    if (result.super_kernel && option != flag) result.super_kernel_options.emplace_back(option);
  }
  return result;
}

}  // namespace kiln
