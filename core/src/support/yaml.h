#pragma once

#include <string>

#include "kiln/value.h"

namespace kiln {

/// Reads one YAML document, with aliases and merge keys expanded. Throws a configuration Error
/// for bad syntax, a duplicate key, or a file past the limits in docs/project-file.md.
Value load_yaml(const std::string& file);
/// The two halves of load_yaml.
std::string read_yaml_text(const std::string& file);
Value parse_yaml(const std::string& file, const std::string& text);

/// Checks a document's optional `format` key against the newest version that this kiln reads.
void check_format(const Value& document, std::uint64_t newest);

/// `over` on top of `base`: maps merge, and anything else replaces.
Value merged(Value base, const Value& over);

}  // namespace kiln
