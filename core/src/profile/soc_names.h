#pragma once

#include <string>

#include "profile/soc_catalog.h"

namespace kiln {

/// What one spelling means.
struct SocMatch {
  Soc soc;
  std::string part;  ///< The full chip name, if the spelling was one.
};

/// One name can mean different chips from a person and from a device.
enum class NameSource { person, device };

/// Throws a configuration Error, at the spelling's place, that lists the candidates.
SocMatch resolve_soc(SocCatalog& catalog, const Value& spelling, NameSource source);

/// The names of all chips, for a message.
std::string list_socs(SocCatalog& catalog);

/// A sentence for each of the user's entries among a catalog's `folders` that is no folder.
std::vector<std::string> faults_of_profile_path(const std::vector<std::string>& folders);

}  // namespace kiln
