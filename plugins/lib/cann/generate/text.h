#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kiln::cann {

/// `pattern` with each `${name}` replaced by its value. The values are not searched in turn.
std::string fill(std::string_view pattern,
                 std::initializer_list<std::pair<std::string_view, std::string_view>> values);

std::string comma_separated(const std::vector<std::string>& items);

/// Returns `name`, or throws if it is no C++ identifier. `what` is for the message, such as "entry".
const std::string& checked_identifier(const std::string& name, std::string_view what);

/// Returns `name`, or throws if it cannot serve both as a macro's argument and in a section's name.
const std::string& checked_struct_name(const std::string& name);

/// A definition that records the size of the struct `name` in the object.
std::string size_record(const std::string& name, const std::string& variable);

}  // namespace kiln::cann
