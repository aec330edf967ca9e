#pragma once

#include <optional>
#include <string>
#include <vector>

#include "exec/step.h"
#include "pch/compiler_checks.h"
#include "pch/prefix_header.h"

namespace kiln {

/// Why a compile has to do without a shared prefix.
struct Refusal {
  std::string reason;            ///< Empty if it only did not wait for one.
  bool blames_compiler = false;  ///< No other source would fare better.
};

inline constexpr const char* kTooFewUsers = "too few variants would use it to pay for it";

/// How one compile would be split into a prefix and the rest.
class PrefixPlan {
 public:
  /// `checks` starts processes, so it is asked only if all else allows a prefix.
  PrefixPlan(const Step& step, CompilerChecks& checks, std::optional<Refusal> known = {});

  /// Once there is one, the rest means nothing.
  const std::optional<Refusal>& refusal() const { return refusal_; }

  const PrefixHeader& header() const { return header_; }
  bool is_clang() const { return is_clang_; }
  /// Whether its flags turn on warnings. A compiler may forget some of those about a precompiled header.
  bool asks_for_warnings() const;
  /// Equal for the compiles of one `identity` that one trial speaks for.
  std::vector<std::string> group() const;
  /// Equal for compiles that may be able to share one prefix.
  const std::string& identity() const { return identity_; }
  const std::string& name_of_include(std::size_t index) const { return names_.at(index); }
  /// The user's includes that it covers, for a message.
  std::string summary() const;

  /// Drops the include at `index` and all after it. If `file` is the header that it names, that
  /// header's own leading includes take its place; the result is whether any did.
  bool shorten(std::size_t index, const std::string& file);

  /// The flags that precompile the header, or only preprocess it, with no input or output.
  Args precompile_flags(const Path& header, const Path& mark, bool only_preprocess) const;
  /// The step's command with `precompiled` in place of the prefix. `definitions` holds `definitions_text()`.
  Args using_prefix(const PrefixHeader& header, const std::string& precompiled,
                    const std::string& definitions) const;
  /// With Clang, the arguments that print the IR of the prefix alone.
  std::optional<Args> listing_definitions(const PrefixHeader& header, const std::string& precompiled) const;
  /// Diagnostics, with the names that they would have had from the plain command.
  std::string as_without_prefix(std::string text) const;
  /// Diagnostics, without the names that differ between variants, such as the entry's.
  std::string as_for_any_variant(std::string text) const;
  std::string definitions_text() const { return definitions_header(definitions_); }

 private:
  void refuse(std::string reason, bool blames_compiler = false);
  std::string quoted(const std::string& path);
  void check_command();
  void ask_compiler(const Step& step, CompilerChecks& checks);
  void sort_flags();
  void add_includes_of(const std::string& file, bool is_source);
  std::string operand_beside(const std::string& file, const std::string& name);
  void check_usable();

  const Job& job_;
  const Roots& roots_;
  std::optional<Refusal> refusal_;
  bool is_clang_ = false;
  std::string identity_;
  std::vector<std::string> places_;  ///< "file:line" of each of the source's includes.
  PrefixHeader header_;
  std::vector<std::string> names_;  ///< Of `header_.includes`, as the user wrote them.
  Args shared_flags_;
  Args rest_of_command_;
  std::vector<std::string> definitions_;
};

}  // namespace kiln
