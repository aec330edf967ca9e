#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cann/binary.h"
#include "kiln/gnu_options.h"

namespace kiln::cann {

/// Turns the profile's flag lists into one binary's command lines.
class Commands {
 public:
  /// What sets one line apart from the binary's others, as conditions of the profile.
  struct Occasion {
    std::string step = "compile";
    Core core = Core::cube;
    std::string kernel_type = "none";
    bool relays_dump = false;
  };

  explicit Commands(const Binary& binary);

  /// Adds a value to a condition of the flag lists.
  void assume(const std::string& condition, const std::string& word) {
    facts_.conditions.emplace(condition, word);
  }
  /// The same for the condition `binary`.
  void qualify(const std::string& word) { assume("binary", word); }
  /// Gives the flag lists ${name}.
  void set_variable(const std::string& name, std::string text) { facts_.variables[name] = std::move(text); }
  /// Adds a flag such as -DNAME=1 to each compiler line, unless the user defines that macro.
  void define(const std::string& flag);

  /// The flag list `list` alone.
  Args flags(std::string_view list) const;
  /// The user's options, edited by the flag list `options`. An object or a library among them is an input.
  std::vector<GnuOption> user_options() const { return user_options(facts_); }
  /// The flag list `list` with the macros and those options that are for the compiler. The user's come after
  /// the profile's flags and before its include folders, so that they win in both.
  Args compiler_line(std::string_view list, const Occasion& occasion) const;

 private:
  std::vector<GnuOption> user_options(const Facts& facts) const;

  const Binary& binary_;
  Facts facts_;
  Args macros_;
};

/// What `line` leaves `macro` defined as, if anything.
std::optional<std::string> macro_value(const Args& line, std::string_view macro);

/// A job that runs `line` on `source`, to an object unless `output` ends in .i or .s.
Job compiler_job(std::string variant, Path compiler, Args line, const Path& source, const Path& output);

}  // namespace kiln::cann
