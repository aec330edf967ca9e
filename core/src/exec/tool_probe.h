#pragma once

#include <future>
#include <mutex>
#include <set>
#include <vector>

#include "exec/run_context.h"
#include "exec/step_key.h"
#include "support/once_map.h"

namespace kiln {

/// What lies behind a job's program.
struct ToolFacts {
  enum class Family { other, gcc, clang };

  Family family = Family::other;
  /// Helper programs, shared libraries, and folders whose listing decides which are chosen.
  std::vector<Path> files;
  /// Where it looks for headers or libraries without being told to.
  std::vector<Path> search_folders;

  template <typename Self, typename Io>
  static void fields(Self& self, Io& io) {
    io(self.family, self.files, self.search_folders);
  }
};

/// Asks tools about themselves: once in a run, and not again while the cache holds a true answer.
class ToolProbe {
 public:
  ToolProbe(RunContext& context, KeyWriter& keys) : context_(context), keys_(keys) {}

  /// Throws Uncacheable if the tool gives no answer.
  const ToolFacts& facts_for(const Step& step);
  /// The same for the family alone, which does not wait for the tool's files to be hashed.
  ToolFacts::Family family_of(const Step& step) { return answer(question_for(step)).facts.family; }
  /// Gets the facts on another thread, unless that was begun before. The result waits for it when destroyed.
  std::future<void> begin(const Step& step);

 private:
  struct Question {
    const Step& step;
    std::vector<std::string> flags;
    std::string extension;
    std::string description;  ///< Its key in the cache.
    std::string name;         ///< Its key in this run.
  };
  struct Answer {
    ToolFacts facts;
    std::optional<FileTime> asked;  ///< Nothing if it came from the cache.
  };

  Question question_for(const Step& step);
  const Answer& answer(const Question& question);
  std::optional<ToolFacts> recall(const Question& question) const;
  bool remember(const Question& question, const Answer& given) const;
  ToolFacts ask(const Question& question) const;
  void read_driver_report(const Step& step, std::string_view report, ToolFacts& facts) const;
  void add_program(const Scope& scope, const std::string& program, ToolFacts& facts) const;

  RunContext& context_;
  KeyWriter& keys_;
  OnceMap<std::string, Answer> answers_;
  OnceMap<std::string, bool> remembered_;
  std::mutex mutex_;
  std::set<std::string> begun_;
};

}  // namespace kiln
