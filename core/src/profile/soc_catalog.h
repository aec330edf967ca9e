#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kiln/environment.h"
#include "kiln/value.h"
#include "profile/parsed_documents.h"
#include "support/once_map.h"

namespace kiln {

/// A SoC, as the profile documents that make it up.
struct Soc {
  std::string name;
  std::vector<const Value*> layers;  ///< From the base down.
  std::size_t first_own = 0;         ///< The layers from here on bear its own name.

  /// The last value of `key` in its own layers, or in all of them.
  const Value& own(std::string_view key) const;
  const Value& inherited(std::string_view key) const;
  /// The items of `key` in all its own layers.
  std::vector<std::string> own_list(std::string_view key) const;
};

/// The value of `key` in the last of `layers` that has one.
const Value& last_setting(const std::vector<const Value*>& layers, std::string_view key);

/// Finds profiles and toolchain configurations. A shipped file is parsed only when it is needed. Thread-safe.
class SocCatalog {
 public:
  explicit SocCatalog(const Environment& environment);

  /// The profile of this name in any letter case, if that can be told without reading every profile.
  std::optional<Soc> find_quickly(const std::string& name);
  /// Every chip, by name.
  std::vector<Soc> all();
  /// The layers of a toolchain's configuration from the base down; none if it has no file.
  std::vector<const Value*> toolchain_layers(const std::string& name);
  /// Those that have a file, in lower case.
  std::vector<std::string> toolchain_names() const;
  /// Empty if it has none.
  std::string toolchain_file(const std::string& name) const;
  /// The document names.yaml.
  const Value& naming();

  const std::vector<const Value*>& users_profiles();
  std::vector<const Value*> shipped_profiles();
  std::vector<const Value*> documents_named(const std::string& name);
  bool is_shipped(const Value& document) const;

  ParsedDocuments& parsed() { return parsed_; }
  /// Where profiles are looked for.
  const std::vector<std::string>& folders() const { return folders_; }

 private:
  const Value& profile_at(const std::string& file);
  Soc assemble(const std::string& name, std::vector<std::string>& descendants);

  std::vector<std::string> folders_;  ///< The user's, then the shipped one.
  ParsedDocuments parsed_;
  OnceMap<std::string, Value> documents_;
  OnceMap<bool, std::vector<const Value*>> users_profiles_;
};

}  // namespace kiln
