#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <deque>
#include <mutex>

#include "exec/step_runner.h"
#include "run/slots.h"
#include "support/text.h"

namespace kiln {

using Words = std::vector<std::string>;

inline bool has_word(const Words& argv, std::string_view word) {
  return std::find(argv.begin(), argv.end(), word) != argv.end();
}

/// Empty if `flag` is not there.
inline std::string word_after(const Words& argv, std::string_view flag) {
  const auto found = std::find(argv.begin(), argv.end(), flag);
  return found == argv.end() ? "" : *std::next(found);
}

inline ProcessResult ended_with(int status, std::string err = {}) {
  ProcessResult result;
  result.exit_status = status;
  result.err = std::move(err);
  return result;
}

/// Starts no process. A command gets the answer of `respond`, and if that is a success which left no output,
/// its -o file is written.
class FakeRunner final : public Runner {
 public:
  std::function<ProcessResult(const Words&)> respond = [](const Words&) { return ProcessResult(); };

  ProcessResult run(Command command, const Cancellation& /*cancellation*/) override {
    const std::lock_guard lock(mutex_);
    commands_.push_back(command.argv);
    ProcessResult result = respond(command.argv);
    const std::string output = word_after(command.argv, "-o");
    if (result.succeeded() && starts_with(output, "/") && !exists(output)) write_file(output, "object");
    return result;
  }

  /// The commands since the last call that hold `word`.
  std::vector<Words> take(std::string_view word) {
    std::vector<Words> taken;
    for (Words& argv : std::exchange(commands_, {})) {
      if (has_word(argv, word)) taken.push_back(std::move(argv));
    }
    return taken;
  }

 private:
  std::mutex mutex_;
  std::vector<Words> commands_;
};

/// A project in a temporary folder, whose tool is a FakeRunner.
class WithFakeTool : public testing::Test {
 protected:
  WithFakeTool() {
    scope.roots.bind(Root::project, folder.path() + "/project");
    scope.roots.bind(Root::work, folder.path() + "/work");
    scope.retry_policy = [this] { return policy; };
    write_file(tool.name, "tool");
    write("k.cpp", "source");
  }

  void write(const std::string& name, const std::string& text) const {
    write_file(scope.roots.absolute({Root::project, name}), text);
  }

  Job compile_of(Args flags) const {
    append(flags, {"-c", Arg::source({Root::project, "k.cpp"}), "-o", Arg::output(work_file("k.o"))});
    return {"", tool, std::move(flags)};
  }

  /// Takes each job through one run, and gives the last one's result.
  StepResult build(const std::vector<Job>& jobs) {
    RunContext context(services, {});
    StepRunner runner(context);
    std::deque<Step> steps;
    for (const Job& job : jobs) {
      Step& step = steps.emplace_back();
      step.prepare(scope, Stage::compile, job);
      if (!runner.replay(step)) runner.execute(step, StepRunner::IfBusy::wait);
    }
    runner.finish();
    return *steps.back().result;
  }

  const TemporaryFolder folder{testing::TempDir()};
  const Path tool{Root::none, folder.path() + "/tool"};
  Environment environment;
  Slots slots{1, 1, ""};
  FakeRunner fake;
  Store store{{folder.path() + "/cache"}};
  Services services{environment, slots, fake, fake};
  RetryPolicy policy;
  Scope scope{"K"};
};

}  // namespace kiln
