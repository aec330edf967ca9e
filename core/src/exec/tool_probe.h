#pragma once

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

 private:
  ToolFacts recall_or_ask(const Step& step, const std::string& question,
                          const std::function<ToolFacts()>& ask_tool) const;
  ToolFacts ask(const Step& step, const std::vector<std::string>& flags, const std::string& extension) const;
  void read_driver_report(const Step& step, std::string_view report, ToolFacts& facts) const;
  void add_program(const Scope& scope, const std::string& program, ToolFacts& facts) const;

  RunContext& context_;
  KeyWriter& keys_;
  OnceMap<std::string, ToolFacts> known_;
};

}  // namespace kiln
