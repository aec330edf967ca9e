#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kiln {

/// A file's name as a Makefile or a depfile spells it.
std::string escape_for_make(std::string_view name);

/// A depfile as a compiler writes it under -MP, so that a prerequisite that is gone is no error.
std::string depfile_text(const std::vector<std::string>& targets,
                         const std::vector<std::string>& prerequisites);

/// The prerequisites of a depfile's first rule.
std::vector<std::string> parse_depfile(std::string_view text);

}  // namespace kiln
