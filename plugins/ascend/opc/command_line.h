#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kiln/front_end.h"

namespace kiln::opc {

/// The words of a call, split as the vendor's getopt does.
class CommandLine {
 public:
  /// Does not throw for a bad line.
  explicit CommandLine(const FrontEnd::Call& call);

  /// Leaves the call to the vendor's tool unless kiln knows every option and value.
  void check() const;

  std::optional<std::string> find(const std::string& option) const;
  /// Empty if the option is absent.
  std::string operator[](const std::string& option) const { return find(option).value_or(""); }
  /// The option's value as an absolute path; the call's folder if it is absent.
  std::string path(const std::string& option) const;

  /// --impl_mode without the word "optional".
  std::optional<std::string> impl_mode() const;
  bool has_optional_impl_mode() const;
  std::optional<int> key_mode() const;
  /// A source with a deterministic variant is built in both modes.
  bool builds_both_modes() const { return find("deterministic").value_or("all") == "all"; }
  bool relocatable() const;
  std::vector<std::string> debug_words() const;
  bool keeps_intermediate_files() const;
  /// Empty for all.
  std::vector<std::string> tiling_keys() const;

  std::string script;  ///< Absolute, and without links.

 private:
  void expect(const std::string& option, const std::vector<std::string>& choices) const;

  std::string folder_;
  std::map<std::string, std::string> options_;
  std::string first_fault_;
};

}  // namespace kiln::opc
