#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/environment.h"
#include "kiln/value.h"

namespace kiln::opp {

namespace fs = std::filesystem;

/// Each value has `file` as its place. With `only`, the other members of the outermost object are skipped.
Value parse_json(std::string_view text, const std::string& file, const std::optional<std::string>& only = {});

/// The same for an index or a sidecar.
Value read_json(const fs::path& file, const std::optional<std::string>& only = {});

/// Empty for a field that is missing.
std::string text_of(const Value& value);

fs::path sidecar_of(fs::path binary);
Value read_sidecar(const fs::path& binary);
/// Whether the binary takes null for each of its "inputs" or "outputs" that is left out.
bool has_placeholders(const Value& sidecar, std::string_view side);

/// The regular files below `folder`, sorted. Symbolic links are left out.
std::vector<fs::path> files_below(const fs::path& folder);

/// The folder op_impl/ai_core/tbe/kernel of each installed package: custom ones, then the built-in one.
std::vector<fs::path> kernel_folders(const Environment& environment);

}  // namespace kiln::opp
