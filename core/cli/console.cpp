#include "cli/console.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "support/file.h"
#include "support/text.h"

namespace kiln::cli {
namespace {

spdlog::level::level_enum level_from(const Environment& environment, Console::Verbosity verbosity) {
  if (verbosity == Console::Verbosity::verbose) return spdlog::level::debug;
  if (verbosity == Console::Verbosity::quiet) return spdlog::level::warn;
  if (environment["KILN_LOG"].empty()) return spdlog::level::info;
  const Value name(environment["KILN_LOG"], {std::make_shared<const std::string>("KILN_LOG")});
  if (same_key(name.text(), "warn")) return spdlog::level::warn;
  return static_cast<spdlog::level::level_enum>(
      name.choice({"trace", "debug", "info", "warning", "error", "critical", "off"}));
}

std::string labelled(const Event& event) {
  return event.step.empty() ? event.text : event.step + ": " + event.text;
}

bool is_terminal(int fd, const Environment& environment) {
  return ::isatty(fd) != 0 && environment["TERM"] != "dumb";
}

/// Colours the first "error:" or the like, as compilers do.
std::string with_painted_label(std::string_view line) {
  constexpr std::pair<std::string_view, Colour> kLabels[] = {{"error:", Colour::red},
                                                             {"also failed:", Colour::red},
                                                             {"warning:", Colour::magenta},
                                                             {"note:", Colour::cyan}};
  const std::size_t after_place = line.find(": ");
  for (const std::size_t at : {std::size_t{0}, after_place == npos ? 0 : after_place + 2}) {
    for (const auto& [label, colour] : kLabels) {
      if (starts_with(line.substr(at), label))
        return std::string(line).replace(at, label.size(), painted(label, colour));
    }
  }
  return std::string(line);
}

/// Each line as its tool coloured it, if `screen` knows, and otherwise as kiln does.
std::string in_colour(std::string_view text, const Screen* screen) {
  std::string result;
  for (std::size_t start = 0; start <= text.size();) {
    const std::string_view line = text.substr(start, text.find('\n', start) - start);
    const std::optional<std::string> known = screen == nullptr ? std::nullopt : screen->coloured(line);
    result.append(start == 0 ? "" : "\n").append(known ? *known : with_painted_label(line));
    start += line.size() + 1;
  }
  return result;
}

/// "[3/9] ", or "[3/9, 1 min 20 s left] ".
std::string counter_for(const Screen::Tally& tally) {
  if (tally.known == 0) return "";
  std::string text = "[" + std::to_string(tally.done) + "/" + std::to_string(tally.known);
  if (tally.likely_end) {
    const auto left =
        std::chrono::ceil<std::chrono::seconds>(*tally.likely_end - std::chrono::steady_clock::now());
    const auto seconds = std::max<std::int64_t>(1, left.count());
    text += ", " + (seconds < 60 ? "" : std::to_string(seconds / 60) + " min ") +
            std::to_string(seconds % 60) + " s left";
  }
  return text + "] ";
}

}  // namespace

void print(const std::string& text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
}

std::string column(const std::string& text, std::size_t width) {
  return text + std::string(width - std::min(width - 1, text.size()), ' ');
}

bool shows_colours(int fd, const Environment& environment) {
  return is_terminal(fd, environment) && environment["NO_COLOR"].empty();
}

std::string painted(std::string_view text, Colour colour) {
  return "\033[1;" + std::to_string(static_cast<int>(colour)) + "m" + std::string(text) + "\033[0m";
}

void print_error(const Error& error) {
  std::string text = (error.where().file ? "" : "kiln: error: ") + std::string(error.what());
  if (shows_colours(STDERR_FILENO, Environment::current())) text = in_colour(text, nullptr);
  std::fprintf(stderr, "%s\n", text.c_str());
}

Console::Console(const Environment& environment, Verbosity verbosity)
    : log_(std::make_unique<spdlog::logger>("kiln", std::make_shared<spdlog::sinks::stderr_sink_st>())),
      screen_(shows_colours(STDERR_FILENO, environment)) {
  log_->set_pattern("%v");
  log_->set_level(level_from(environment, verbosity));
  has_status_line_ = is_terminal(STDERR_FILENO, environment) && log_->level() == spdlog::level::info;
}

Console::~Console() {
  std::unique_lock lock(mutex_);
  is_closed_ = true;
  set_status("");
  lock.unlock();
  closed_.notify_one();
  if (clock_.joinable()) clock_.join();
}

void Console::draw_status() {
  std::string line = step_.empty() ? "" : counter_for(screen_.tally()) + step_;
  if (line == shown_) return;
  winsize window{};
  ::ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  const int width = window.ws_col > 1 ? window.ws_col - 1 : 79;
  std::fprintf(stderr, "\r%.*s\033[K", width, line.c_str());
  shown_ = std::move(line);
}

void Console::set_status(const std::string& step) {
  step_ = step;
  draw_status();
  if (step.empty() || clock_.joinable()) return;
  try {
    clock_ = std::thread([this] { count_down(); });
  } catch (const std::system_error&) {
    // At the limit of threads, the line changes only when a job does.
  }
}

void Console::count_down() {
  std::unique_lock lock(mutex_);
  while (!closed_.wait_for(lock, std::chrono::milliseconds(250), [this] { return is_closed_; }))
    draw_status();
}

void Console::say(int level, const std::string& text) {
  const std::string step = step_;
  set_status("");
  log_->log(static_cast<spdlog::level::level_enum>(level),
            screen_.has_colours() ? in_colour(text, &screen_) : text);
  set_status(step);
}

void Console::end_status() {
  const std::lock_guard lock(mutex_);
  set_status("");
}

void Console::conclude_with(int level, const std::string& text) {
  const std::lock_guard lock(mutex_);
  set_status("");
  say(level, text);
}

void Console::info(const std::string& text) {
  conclude_with(spdlog::level::info, text);
}

void Console::warning(const std::string& text) {
  conclude_with(spdlog::level::warn, text);
}

void Console::error(const std::string& text) {
  conclude_with(spdlog::level::err, text);
}

void Console::show(const Event& event) {
  const std::lock_guard lock(mutex_);
  const auto counted = [&] { return counter_for({event.done, event.known}) + event.step; };
  switch (event.kind) {
    case Event::Kind::note:
      return say(spdlog::level::info, "kiln: " + labelled(event));
    case Event::Kind::warning:
      return say(spdlog::level::warn, "kiln: warning: " + labelled(event));
    case Event::Kind::output:
      return say(spdlog::level::warn,
                 event.step + " printed:\n" + event.text.substr(0, event.text.find_last_not_of('\n') + 1));
    case Event::Kind::started:
      return has_status_line_ ? set_status(event.step) : log_->log(spdlog::level::debug, event.text);
    case Event::Kind::finished:
      return has_status_line_ ? set_status(event.step) : say(spdlog::level::info, counted());
    case Event::Kind::cached:
      if (log_->should_log(spdlog::level::debug)) say(spdlog::level::debug, counted() + " (cached)");
      return;
  }
}

}  // namespace kiln::cli
