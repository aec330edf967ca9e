#include "exec/screen.h"

#include <algorithm>

#include "exec/step.h"
#include "support/text.h"

namespace kiln {

void Screen::set_width(std::size_t width) {
  const std::lock_guard lock(mutex_);
  width_ = std::max<std::size_t>(1, width);
  estimate();
}

void Screen::expect(const Step& job, std::uint64_t last_time) {
  const std::lock_guard lock(mutex_);
  ++tally_.known;
  last_times_.emplace(&job, last_time);
  time_to_come_ += last_time;
  if (last_time == 0) ++new_jobs_to_come_;
  estimate();
}

Screen::Tally Screen::finish(const Step& job) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t last_time = last_times_[&job];
  last_times_.erase(&job);
  ++tally_.done;
  time_to_come_ -= last_time;
  if (last_time == 0) --new_jobs_to_come_;
  if (job.stage == Stage::compile && job.result && !job.result->cached) {
    time_of_compiles_ += static_cast<std::uint64_t>(job.result->time.count());
    ++compiles_;
  }
  estimate();
  return tally_;
}

Screen::Tally Screen::tally() const {
  const std::lock_guard lock(mutex_);
  return tally_;
}

/// A job takes as long as it did last time, and a new one as long as this run's compiles have taken.
void Screen::estimate() {
  tally_.likely_end.reset();
  if (last_times_.empty() || (compiles_ == 0 && 2 * new_jobs_to_come_ > last_times_.size())) return;
  const std::uint64_t work =
      time_to_come_ + (compiles_ == 0 ? 0 : new_jobs_to_come_ * time_of_compiles_ / compiles_);
  tally_.likely_end = std::chrono::steady_clock::now() +
                      std::chrono::milliseconds(work / std::min(width_, last_times_.size()));
}

std::string Screen::take_colours(std::string_view text) {
  const std::lock_guard lock(mutex_);
  for (const std::string_view line : split(text, "\n")) {
    // Clang ends a colour only on the next line.
    if (contains(line, "\033")) coloured_lines_[without_escape_codes(line)] = std::string(line) + "\033[0m";
  }
  return without_escape_codes(text);
}

std::optional<std::string> Screen::coloured(std::string_view line) const {
  const std::lock_guard lock(mutex_);
  const auto found = coloured_lines_.find(std::string(line));
  return found == coloured_lines_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace kiln
