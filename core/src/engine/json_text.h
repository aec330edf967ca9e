#pragma once

#include <nlohmann/json.hpp>
#include <string>

// For the few files that write JSON, as the library's header is heavy.

namespace kiln {

using Json = nlohmann::ordered_json;

inline std::string text_of(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace kiln
