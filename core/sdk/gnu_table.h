#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "kiln/job.h"

// All that kiln knows about the options of GCC-style tools. Plugins see it through kiln/gnu_options.h.

namespace kiln::gnu {

using Traits = std::uint32_t;

// Which runs of the driver need it.
inline constexpr Traits kCompile = 1U << 0;
inline constexpr Traits kLink = 1U << 1;
inline constexpr Traits kLtoLink = 1U << 2;  ///< A link that generates the code.
// What its value is.
inline constexpr Traits kMacro = 1U << 3;
inline constexpr Traits kSearchFolder = 1U << 4;
inline constexpr Traits kIncludedFile = 1U << 5;
inline constexpr Traits kNamesOutput = 1U << 6;
// What it makes the tool do besides.
inline constexpr Traits kReadsFile =
    1U << 7;  ///< One that the line does not declare, and that no preprocessor shows.
inline constexpr Traits kReadsOptions = 1U << 8;
inline constexpr Traits kWritesFile = 1U << 9;
inline constexpr Traits kUsesOutputName = 1U << 10;  ///< To name other files, or in what it writes.
inline constexpr Traits kWritesDepfile = 1U << 11;
inline constexpr Traits kShapesDepfile = 1U << 12;
inline constexpr Traits kVolatile = 1U << 13;  ///< The result depends on the machine or the moment.
inline constexpr Traits kMakesNoObject = 1U << 14;
inline constexpr Traits kHidesPaths = 1U << 15;  ///< The output holds paths that a search would miss.
// What kiln may do with it.
inline constexpr Traits kUnsafeWithPch = 1U << 16;
inline constexpr Traits kKnownToLauncher = 1U << 17;
inline constexpr Traits kUsesModules = 1U << 22;
// What the parser found.
inline constexpr Traits kUnknown = 1U << 18;
inline constexpr Traits kInput = 1U << 19;
inline constexpr Traits kForwarded = 1U << 20;  ///< It is for a tool behind the driver, as with -Wl.
inline constexpr Traits kLacksValue = 1U << 21;

enum class Tool { driver, preprocessor, front_end, back_end, assembler, linker };

/// What the table says of one word.
struct Meaning {
  Traits traits = kUnknown;
  std::size_t name_size = 0;  ///< The rest of the word is its value.
  bool value_follows = false;
  Tool forwards_to = Tool::driver;
};

Meaning look_up(Tool tool, std::string_view word);

/// An option with its value, or an input file. It points into the arguments that it was read from.
struct Option {
  std::size_t first;
  std::size_t size;
  std::string_view name;  ///< Empty for an input file.
  std::string_view value;
  Traits traits;  ///< For one that forwards others, theirs too.

  bool has(Traits any) const { return (traits & any) != 0; }
};

std::vector<Option> parse(const Args& args);

/// In C or C++.
bool is_source_file(std::string_view name);
/// In any language that a driver knows by the name's end, but for plain assembly, which needs no flags.
bool is_source_of_any_language(std::string_view name);
bool is_linker_file(std::string_view name);

/// Whether all of `text` matches `pattern`, in which '*' stands for any text.
bool matches(std::string_view pattern, std::string_view text);

}  // namespace kiln::gnu
