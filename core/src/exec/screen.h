#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

namespace kiln {

struct Step;

/// What a person who watches a run is shown beside its events. None of it reaches a result. Thread-safe.
class Screen {
 public:
  /// It counts jobs, as a report does, and leaves out the work that is done in process.
  struct Tally {
    std::size_t done = 0;
    std::size_t known = 0;
    std::optional<std::chrono::steady_clock::time_point> likely_end;
  };

  explicit Screen(bool has_colours) : has_colours_(has_colours) {}

  /// `last_time` is in milliseconds, and 0 for a job that has not run before.
  void expect(const Step& job, std::uint64_t last_time);
  /// So many jobs run at once.
  void set_width(std::size_t width);
  Tally finish(const Step& job);
  Tally tally() const;

  bool has_colours() const { return has_colours_; }
  /// Keeps the colours of what a tool wrote to a terminal, and returns the text without them.
  std::string take_colours(std::string_view text);
  /// A line as a tool of this run coloured it.
  std::optional<std::string> coloured(std::string_view line) const;

 private:
  void estimate();

  const bool has_colours_;
  mutable std::mutex mutex_;
  Tally tally_;
  std::size_t width_ = 1;
  std::unordered_map<const Step*, std::uint64_t> last_times_;  ///< Of the jobs to come.
  std::uint64_t time_to_come_ = 0;                             ///< Their sum.
  std::size_t new_jobs_to_come_ = 0;
  std::uint64_t time_of_compiles_ = 0;
  std::size_t compiles_ = 0;
  std::unordered_map<std::string, std::string> coloured_lines_;
};

}  // namespace kiln
