#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "exec/screen.h"
#include "kiln/session.h"

namespace spdlog {
class logger;
}

namespace kiln::cli {

/// Writes a result to stdout.
void print(const std::string& text);
/// `text` padded to `width`, with at least one space.
std::string column(const std::string& text, std::size_t width);
/// Writes an error to stderr, in the form that editors can jump to.
void print_error(const Error& error);

/// Whether what goes to this descriptor is to be coloured: it is a terminal, and NO_COLOR is not set.
bool shows_colours(int fd, const Environment& environment);

enum class Colour { red = 31, green = 32, magenta = 35, cyan = 36 };
std::string painted(std::string_view text, Colour colour);

/// Shows progress and diagnostics on stderr: one status line on a terminal, plain lines otherwise.
class Console {
 public:
  enum class Verbosity { usual, quiet, verbose };  ///< KILN_LOG says what is usual.

  Console(const Environment& environment, Verbosity verbosity);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();

  /// For the run that it shows.
  Screen& screen() { return screen_; }

  void show(const Event& event);
  /// For when the run is over. The next three do it too.
  void end_status();
  void info(const std::string& text);
  void warning(const std::string& text);
  void error(const std::string& text);

 private:
  // These are called with the mutex held.
  void say(int level, const std::string& text);
  void set_status(const std::string& step);
  void draw_status();

  void conclude_with(int level, const std::string& text);
  void count_down();

  std::unique_ptr<spdlog::logger> log_;
  Screen screen_;
  bool has_status_line_ = false;
  std::mutex mutex_;
  std::string step_;   ///< What the status line is about; empty for no such line.
  std::string shown_;  ///< That line, as it stands on the terminal.
  std::thread clock_;
  std::condition_variable closed_;
  bool is_closed_ = false;
};

}  // namespace kiln::cli
