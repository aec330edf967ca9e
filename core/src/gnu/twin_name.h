#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

/// The name of a binary as it occurs in one compile. The compile's twins have the same tokens, with another
/// name in its place.
class TwinName {
 public:
  /// Nothing if the name may reach more of the result than the names of symbols and sections.
  static std::optional<TwinName> find(std::string_view preprocessed, std::string name);

  /// The object and the warnings of the twin `other`, as this compile would give them. Nothing where that
  /// cannot be told.
  std::optional<std::string> adopt_object(std::string_view object, const std::string& other) const;
  std::optional<std::string> adopt_messages(std::string_view messages, const std::string& other) const;

 private:
  std::string adopt_symbol(std::string_view symbol, const std::string& other) const;

  std::string name_;
  std::vector<std::string> words_;  ///< The identifiers that hold it, longest first.
};

}  // namespace kiln
