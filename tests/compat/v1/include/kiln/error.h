#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/export.h"

namespace kiln {

/// A place in a file that a person wrote. Lines and columns count from 1; 0 means unknown.
struct KILN_API Location {
  std::shared_ptr<const std::string> file;
  int line = 0;
  int column = 0;

  /// "file:line:column", or as much of that as is known.
  std::string str() const;
};

enum class ErrorKind {
  configuration,   ///< Bad usage, project file, profile or plugin.
  toolchain,       ///< A tool is missing, rejects an option, or leaves no output.
  source,          ///< An error in the kernel's source.
  missing_header,  ///< An included file was not found.
  link,            ///< An undefined symbol or another linker error.
  backend,         ///< The code generator gave up, such as on a stack or jump limit.
  crash,           ///< The tool crashed.
  killed,          ///< The tool was killed, usually for memory.
  timeout,
  cancelled,
  io,
};

KILN_API std::string_view to_string(ErrorKind kind);

/// The one exception that kiln throws. `what()` says what is wrong, where, and what to do.
class KILN_API Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message);
  Error(ErrorKind kind, Location where, const std::string& message);
  Error(ErrorKind kind, const std::string& message, std::string output, std::vector<std::string> command);

  ErrorKind kind() const noexcept { return kind_; }
  /// The place in a file that is at fault, if there is one.
  const Location& where() const noexcept { return where_; }
  /// What the failed tool printed.
  const std::string& output() const noexcept { return output_; }
  /// The failed tool's arguments, program first.
  const std::vector<std::string>& command() const noexcept { return command_; }

 private:
  ErrorKind kind_;
  Location where_;
  std::string output_;
  std::vector<std::string> command_;
};

}  // namespace kiln
