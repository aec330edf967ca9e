#pragma once

#include <mutex>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "cache/store.h"

namespace kiln {

/// What a project's steps did last time. It orders and explains work, and never decides a hit. Thread-safe.
class BuildLog {
 public:
  struct Record {
    Digest step;  ///< Of its label.
    Digest key;
    Digest footprint;
    std::uint64_t milliseconds = 0;
    std::uint64_t peak_memory = 0;
    template <typename Self, typename Io>
    static void fields(Self& self, Io& io) {
      io(self.step, self.key, self.footprint, self.milliseconds, self.peak_memory);
    }
  };

  struct Reason {
    std::string step;
    std::string text;
    template <typename Self, typename Io>
    static void fields(Self& self, Io& io) {
      io(self.step, self.text);
    }
  };

  /// With no store or no project, it starts empty and is not kept.
  BuildLog(Store* store, const std::string& project);

  bool existed() const { return existed_; }
  /// Why the steps of the last build that ran had to.
  const std::vector<Reason>& last_reasons() const { return last_reasons_; }

  /// All zero for a step that is new.
  Record find(const Digest& step) const;
  /// A time of zero keeps the time and memory of the last real run.
  void update(Record record);
  void explain(std::string step, std::string text);
  /// What `explain` was last told; empty if nothing.
  std::string latest_reason() const;
  /// Something to say of the build that is no reason for a step to run. It is kept as a reason with no step.
  void note(const std::string& text);
  std::set<std::string> notes() const;
  void save();

 private:
  Store* store_;
  Digest name_;
  bool existed_ = false;
  std::vector<Reason> last_reasons_;
  mutable std::mutex mutex_;
  std::unordered_map<Digest, Record> records_;
  std::vector<Reason> reasons_;
  std::set<std::string> notes_;
  bool changed_ = false;
};

}  // namespace kiln
