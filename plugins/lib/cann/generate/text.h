#pragma once

#include <string>
#include <string_view>

#include "util/text.h"

namespace kiln::cann {

using util::fill;

/// Returns `name`, or throws if it is no C++ identifier. `what` is for the message, such as "entry".
const std::string& checked_identifier(const std::string& name, std::string_view what);

/// Returns `name`, or throws if it cannot serve both as a macro's argument and in a section's name.
const std::string& checked_struct_name(const std::string& name);

/// A definition that records the size of the struct `name` in the object.
std::string size_record(const std::string& name, const std::string& variable);

}  // namespace kiln::cann
