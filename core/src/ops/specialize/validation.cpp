#include "ops/specialize/validation.h"

#include <algorithm>

#include "gnu/flags.h"
#include "support/file.h"
#include "support/text.h"

namespace kiln {
namespace {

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

/// Why the tools must not be given `option`; null if they may.
const char* objection_to(const gnu::Option& option) {
  if (option.has(gnu::kReadsOptions)) return "reads options from a file";
  if (option.has(gnu::kNamesOutput | gnu::kWritesDepfile) || option.name == "-MJ")
    return "names an output, which kiln does itself";
  // It would take the next word of kiln's own.
  return option.has(gnu::kLacksValue) ? "needs a value" : nullptr;
}

void check_options(const std::vector<std::string>& options, const std::string& list, TextBudget& budget) {
  const auto name = [&](std::size_t index) { return list + "[" + std::to_string(index) + "]"; };
  const auto object = [&](std::size_t index, const std::string& objection) {
    constexpr std::size_t kMostShown = 80;
    refuse(SpecializeError::invalid_option,
           name(index) + ", " + shell_quote(options[index].substr(0, kMostShown)) + ", " + objection);
  };
  for (std::size_t i = 0; i < options.size(); ++i) {
    budget.spend(options[i], SpecializeError::invalid_option, name(i));
    if (std::any_of(options[i].begin(), options[i].end(),
                    [](unsigned char c) { return c < 0x20 || c == 0x7f; }))
      object(i, "holds a control character; remove it");
  }
  const Args words(options.begin(), options.end());
  for (const gnu::Option& option : gnu::parse(words)) {
    const std::size_t at = option.first + (option.has(gnu::kForwarded) ? option.size - 1 : 0);
    if (const char* objection = objection_to(option)) object(at, std::string(objection) + "; remove it");
  }
}

void check_output(const std::string& output) {
  if (!is_folder(std::string(parent_of(absolute_path(output)))))
    refuse(SpecializeError::invalid_input, "cannot write " + output + ": its folder does not exist");
  if (is_folder(output))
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

Specialization validate(const SpecializeRequest& request, const std::string& output,
                        const std::string& super_kernel_switch, const EventSink& sink) {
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

  if (std::count(basic.begin(), basic.end(), super_kernel_switch) != 0)
    refuse(SpecializeError::invalid_option, super_kernel_switch + " belongs among the super-kernel options");
  const auto enabled = std::count(super.begin(), super.end(), super_kernel_switch);
  if (enabled > 1) refuse(SpecializeError::invalid_option, super_kernel_switch + " is given more than once");
  if (enabled == 0 && !super.empty() && sink)
    sink({Event::Kind::warning, "",
          "the super-kernel options are dropped, as " + super_kernel_switch + " is not among them"});

  Specialization result{request.entry, 0, request.arguments, {basic.begin(), basic.end()}, enabled == 1};
  for (const std::string& option : super) {
    if (result.super_kernel && option != super_kernel_switch)
      result.super_kernel_options.emplace_back(option);
  }
  return result;
}

}  // namespace kiln
