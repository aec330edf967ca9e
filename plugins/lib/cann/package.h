#pragma once

// The parts of an operator package by which the runtime picks a binary.

#include <map>
#include <optional>
#include <string>

#include "cann/binary.h"

namespace kiln::cann {

/// The `supportInfo` of a sidecar, as JSON. Without `deterministic`, the binary serves both modes.
std::string support_info(const Binary& binary, std::optional<bool> deterministic);

/// The index files of the sidecars in `<output_folder>/<soc>/*/`: their text, by name relative to
/// `output_folder`. They go where the runtime of the target's release looks for them.
std::map<std::string, std::string> index_package(const std::string& output_folder, const Target& target);

}  // namespace kiln::cann
