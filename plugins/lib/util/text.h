#pragma once

// Text functions for plugins: those of Boost.Algorithm, and the few that it lacks.

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kiln/value.h"

namespace kiln::util {

/// `text` without `prefix`, if it starts with it in any letter case.
std::string_view without_prefix(std::string_view text, std::string_view prefix);

/// The parts of `text` between `separator`s, without blanks around them. Empty ones are left out.
std::vector<std::string> split(std::string_view text, char separator);

/// In lower case and without '_', which makes AddCustom and add_custom equal.
std::string folded(std::string name);

/// `pattern` with each `${name}` replaced by its value. The values are not searched in turn.
std::string fill(std::string_view pattern,
                 std::initializer_list<std::pair<std::string_view, std::string_view>> values);

bool is_c_identifier(std::string_view text);

/// The text of `value`, which becomes part of a C++ name. Throws if it cannot.
const std::string& read_identifier(const Value& value);

}  // namespace kiln::util
