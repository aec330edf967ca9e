#include "kiln/error.h"

#include <array>

namespace kiln {

std::string Location::str() const {
  if (!file) return {};
  std::string text = *file;
  if (line > 0) text += ":" + std::to_string(line);
  if (line > 0 && column > 0) text += ":" + std::to_string(column);
  return text;
}

std::string_view to_string(ErrorKind kind) {
  constexpr std::array<std::string_view, 11> kNames = {
      "configuration", "toolchain", "source",  "missing_header", "link", "backend",
      "crash",         "killed",    "timeout", "cancelled",      "io"};
  return kNames.at(static_cast<std::size_t>(kind));
}

Error::Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

Error::Error(ErrorKind kind, Location where, const std::string& message)
    : std::runtime_error(where.file ? where.str() + ": error: " + message : message),
      kind_(kind),
      where_(std::move(where)) {}

Error::Error(ErrorKind kind, const std::string& message, std::string output, std::vector<std::string> command)
    : std::runtime_error(message), kind_(kind), output_(std::move(output)), command_(std::move(command)) {}

}  // namespace kiln
