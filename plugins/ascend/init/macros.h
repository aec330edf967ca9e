#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cann/scan/lexer.h"

namespace kiln::cann {

/// Gives the file that `#include "header"` means in `includer`, or null to pass it over.
using HeaderSource = std::function<const Tokens*(const std::string& header, const Tokens& includer)>;

/// Raw `source` with its headers included and its macros expanded, as text with line markers. `defines` are
/// options such as -DNAME=VALUE.
///
/// Only a build can decide on `#if`, so those lines and all their branches stay. A macro with two meanings,
/// one of them under a condition, is left unexpanded. Throws a source Error if the result is too large.
std::string expand_macros(const Tokens& source, const HeaderSource& headers = {},
                          const std::vector<std::string>& defines = {});

/// The name in `#include "name"` or `#include <../name>`; empty for any other token.
std::string included_name(const Token& token);

}  // namespace kiln::cann
