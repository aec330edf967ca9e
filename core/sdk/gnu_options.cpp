#include "kiln/gnu_options.h"

#include <algorithm>
#include <array>
#include <utility>

#include "sdk/gnu_table.h"

namespace kiln {
namespace gnu {
namespace {

/// Reads what the driver passes on. One option may come in several, as in "-Xlinker -o -Xlinker FILE".
class Forwarding {
 public:
  /// The traits of one word for `tool`.
  Traits read(Tool tool, std::string_view word) {
    Meaning& awaiting = last_.at(static_cast<std::size_t>(tool));
    if (std::exchange(awaiting.value_follows, false)) return traits_with_value(awaiting, word);
    awaiting = look_up(tool, word);
    return awaiting.value_follows ? awaiting.traits
                                  : traits_with_value(awaiting, word.substr(awaiting.name_size));
  }

  /// The same for the words of "-Wl,A,B". The launcher knows them only if it knows each.
  Traits read_list(Tool tool, std::string_view list) {
    Traits any = 0;
    Traits all = kKnownToLauncher;
    for (std::size_t start = 0, end = 0; end != std::string_view::npos; start = end + 1) {
      end = list.find(',', start);
      const Traits traits = read(tool, list.substr(start, end - start));
      any |= traits;
      all &= traits;
    }
    return (any & ~kKnownToLauncher) | all;
  }

 private:
  Traits traits_with_value(const Meaning& meaning, std::string_view value) {
    if (meaning.forwards_to != Tool::back_end) return meaning.traits;
    return meaning.traits | read(Tool::back_end, value);
  }

  std::array<Meaning, static_cast<std::size_t>(Tool::linker) + 1> last_;
};

/// What a forwarded option does counts for the one that forwards it, but for where it goes.
Traits inherited(Traits inner, Tool tool) {
  constexpr Traits kOwn = kCompile | kLink | kLtoLink | kMacro | kSearchFolder | kIncludedFile | kUnknown |
                          kInput | kMakesNoObject | kShapesDepfile;
  if ((inner & (kSearchFolder | kIncludedFile)) != 0) inner |= kReadsFile;
  return (inner & ~(tool == Tool::front_end ? kOwn | kKnownToLauncher : kOwn)) | kForwarded;
}

}  // namespace

std::vector<Option> parse(const Args& args) {
  std::vector<Option> options;
  options.reserve(args.size());
  Forwarding forwarding;
  for (std::size_t i = 0; i < args.size(); i += options.back().size) {
    const std::string_view word = args[i].text;
    const Meaning meaning = word == "-" ? Meaning{kInput} : look_up(Tool::driver, word);
    Option option{i, 1, word.substr(0, meaning.name_size), word.substr(meaning.name_size), meaning.traits};
    if (option.name.size() > 1 && option.name.back() == '=') option.name.remove_suffix(1);
    if (meaning.value_follows && args[i].kind == Arg::Kind::literal) {
      if (i + 1 == args.size()) {
        option.traits |= kLacksValue;
      } else {
        option.size = 2;
        option.value = args[i + 1].text;
      }
    }
    const Arg& last = args[i + option.size - 1];
    if (meaning.forwards_to != Tool::driver && !option.has(kLacksValue)) {
      const bool is_list = option.name.back() == ',';
      option.traits |= inherited(is_list ? forwarding.read_list(meaning.forwards_to, option.value)
                                         : forwarding.read(meaning.forwards_to, option.value),
                                 meaning.forwards_to);
    }
    if (last.kind != Arg::Kind::literal) {
      // A file that the job declares is no hidden input, and no side output.
      option.traits &= ~(kReadsFile | kWritesFile | kUsesOutputName);
      option.value = last.path.name;
    }
    options.push_back(option);
  }
  return options;
}

}  // namespace gnu

std::vector<GnuOption> parse_gnu_options(const Args& args) {
  const std::vector<gnu::Option> parsed = gnu::parse(args);
  const bool has_lto = std::any_of(parsed.begin(), parsed.end(), [](const gnu::Option& option) {
    return gnu::matches("-flto*", option.name);
  });
  std::vector<GnuOption> options;
  bool may_take_value = false;
  for (const gnu::Option& option : parsed) {
    const auto first = args.begin() + static_cast<std::ptrdiff_t>(option.first);
    const bool is_input = option.has(gnu::kInput);
    if (std::exchange(may_take_value, option.has(gnu::kUnknown)) && is_input &&
        !gnu::is_linker_file(option.value)) {
      options.back().words.push_back(*first);
      options.back().value = option.value;
      continue;
    }
    GnuOption& added = options.emplace_back();
    added.words.assign(first, first + static_cast<std::ptrdiff_t>(option.size));
    added.name = option.name;
    added.value = option.value;
    added.affects_compile =
        is_input ? gnu::is_source_of_any_language(option.value) : option.has(gnu::kCompile);
    added.affects_link =
        is_input ? !added.affects_compile : option.has(has_lto ? gnu::kLink | gnu::kLtoLink : gnu::kLink);
    // A response file may name libraries.
    added.is_link_input = added.affects_link && (!added.affects_compile || option.has(gnu::kReadsOptions));
    added.lacks_value = option.has(gnu::kLacksValue);
  }
  return options;
}

}  // namespace kiln
