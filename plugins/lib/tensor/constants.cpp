#include "tensor/constants.h"

#include <boost/algorithm/string/replace.hpp>

#include "kiln/error.h"

namespace kiln::tensor {

std::string bake_constant(std::string_view text, std::string_view marker, std::string_view bytes) {
  if (bytes.empty())
    throw Error(ErrorKind::configuration, "the constant data are empty; give at least one byte");
  if (marker.empty() || text.find(marker) == std::string_view::npos) {
    throw Error(ErrorKind::configuration,
                "the source has no marker '" + std::string(marker) + "' to replace");
  }
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string list;
  for (const unsigned char byte : bytes) {
    list.append(list.empty() ? "{0x" : ", 0x").append({kDigits[byte >> 4], kDigits[byte & 15]});
  }
  return boost::replace_all_copy(std::string(text), marker, list + '}');
}

}  // namespace kiln::tensor
