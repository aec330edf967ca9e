#include "cli/console.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <fstream>

#include "support/file.h"

namespace kiln::cli {
namespace {

spdlog::level::level_enum level_from(const Environment& environment, bool verbose) {
  if (verbose) return spdlog::level::debug;
  if (environment["KILN_LOG"].empty()) return spdlog::level::info;
  const Value name(environment["KILN_LOG"], {std::make_shared<const std::string>("KILN_LOG")});
  if (same_key(name.text(), "warn")) return spdlog::level::warn;
  return static_cast<spdlog::level::level_enum>(
      name.choice({"trace", "debug", "info", "warning", "error", "critical", "off"}));
}

std::string labelled(const Event& event) {
  return event.step.empty() ? event.text : event.step + ": " + event.text;
}

}  // namespace

void print(const std::string& text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
}

void save(const std::string& file, const std::string& text) {
  if (!is_link(file) && (!exists(file) || is_file(file))) return write_file(file, text);
  std::fflush(stdout);
  if (!(std::ofstream(file) << text << std::flush)) throw_io_error("write", file);
}

void check_is_no_input(const std::string& file, const Report::Inputs& inputs) {
  const auto is_it = [&](const std::string& input) { return is_same_file(file, input); };
  if (is_file(file) && std::any_of(inputs.files.begin(), inputs.files.end(), is_it))
    throw Error(ErrorKind::configuration,
                "the build reads " + file + ", so kiln will not write over it; name another file");
}

std::string column(const std::string& text, std::size_t width) {
  return text + std::string(width - std::min(width - 1, text.size()), ' ');
}

void print_error(const Error& error) {
  std::fprintf(stderr, "%s%s\n", error.where().file ? "" : "kiln: error: ", error.what());
}

Console::Console(const Environment& environment, bool verbose)
    : log_(std::make_unique<spdlog::logger>("kiln", std::make_shared<spdlog::sinks::stderr_sink_st>())) {
  log_->set_pattern("%v");
  log_->set_level(level_from(environment, verbose));
  has_status_line_ =
      ::isatty(STDERR_FILENO) != 0 && environment["TERM"] != "dumb" && log_->level() == spdlog::level::info;
}

Console::~Console() {
  set_status("");
}

void Console::set_status(const std::string& line) {
  if (line.empty() && !status_shown_) return;
  winsize window{};
  ::ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  const int width = window.ws_col > 1 ? window.ws_col - 1 : 79;
  std::fprintf(stderr, "\r%.*s\033[K", width, line.c_str());
  status_shown_ = !line.empty();
}

void Console::info(const std::string& line) {
  set_status("");
  log_->log(spdlog::level::info, line);
}

void Console::warning(const std::string& line) {
  set_status("");
  log_->log(spdlog::level::warn, line);
}

void Console::error(const std::string& line) {
  set_status("");
  log_->log(spdlog::level::err, line);
}

void Console::show(const Event& event) {
  const auto counter = [&] {
    return "[" + std::to_string(event.done) + "/" + std::to_string(event.known) + "] ";
  };
  switch (event.kind) {
    case Event::Kind::note:
      return info("kiln: " + labelled(event));
    case Event::Kind::warning:
      return warning("kiln: warning: " + labelled(event));
    case Event::Kind::output:
      return warning(event.step + " printed:\n" +
                     event.text.substr(0, event.text.find_last_not_of('\n') + 1));
    case Event::Kind::started:
      if (has_status_line_) return set_status(counter_ + event.step);
      return log_->log(spdlog::level::debug, event.text);
    case Event::Kind::finished:
      counter_ = counter();
      return has_status_line_ ? set_status(counter_ + event.step) : info(counter_ + event.step);
    case Event::Kind::cached:
      if (log_->should_log(spdlog::level::debug))
        log_->log(spdlog::level::debug, counter() + event.step + " (cached)");
      return;
  }
}

}  // namespace kiln::cli
