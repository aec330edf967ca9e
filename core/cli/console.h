#pragma once

#include <memory>
#include <string>

#include "kiln/session.h"

namespace spdlog {
class logger;
}

namespace kiln::cli {

/// Writes a result to stdout.
void print(const std::string& text);
/// Writes a result to a file that the user named, which may be a pipe or a device such as /dev/stdout.
void save(const std::string& file, const std::string& text);
/// Throws a configuration Error if saving to `file` would destroy one of `inputs`.
void check_is_no_input(const std::string& file, const Report::Inputs& inputs);
/// `text` padded to `width`, with at least one space.
std::string column(const std::string& text, std::size_t width);
/// Writes an error to stderr, in the form that editors can jump to.
void print_error(const Error& error);

/// Shows progress and diagnostics on stderr: one status line on a terminal, plain lines otherwise.
/// KILN_LOG sets how much.
class Console {
 public:
  Console(const Environment& environment, bool verbose);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();

  void show(const Event& event);
  void info(const std::string& line);
  void warning(const std::string& line);
  void error(const std::string& line);

 private:
  void set_status(const std::string& line);

  std::unique_ptr<spdlog::logger> log_;
  bool has_status_line_ = false;
  bool status_shown_ = false;
  std::string counter_;
};

}  // namespace kiln::cli
