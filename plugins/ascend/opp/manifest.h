#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "ascend/opp/files.h"
#include "kiln/package_plugin.h"

namespace kiln::opp {

/// A manifest with the files that its commands compile.
struct Recording {
  Value manifest;
  std::map<std::string, std::string> files;  ///< By path below ${resource}.
  fs::path sources;                          ///< The operator's own source lies somewhere below.
};

/// Reads a .json file with the folder that its `resource_path` names, or a library of manifests.
std::vector<Recording> read_recordings(const fs::path& file);

/// Throws Error if the recording is not sound. `environment` outlives the result.
std::unique_ptr<KernelManifest> open_manifest(Recording recording, const Environment& environment);

}  // namespace kiln::opp
