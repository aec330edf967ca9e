#pragma once

#include <mutex>
#include <string>
#include <unordered_set>
#include <vector>

#include "exec/executor.h"
#include "kiln/session.h"

namespace kiln {

StepName name_of(const Scope& scope, const Step* step);
/// "Add (host): compile key 3".
std::string label_of(const StepName& step);

/// A failure as a report shows it, and in parts.
struct StepFailure {
  Report::Failure reported;
  Failure error;
};

/// Turns what the executor does into events, and gathers the failures.
class Progress final : public Executor::Listener {
 public:
  /// With a screen, only jobs are counted and said to finish.
  Progress(EventSink sink, Screen* screen) : sink_(std::move(sink)), screen_(screen) {}

  void emit(const Event& event);
  /// Shown once, however many binaries it applies to.
  void warn(const Scope& scope, const std::string& message);

  void started(const Step& step) override;
  void finished(const Step& step, std::size_t done, std::size_t known) override;
  void failed(const Scope& scope, const Step* step, const Error& error) override;

  const std::vector<StepFailure>& failures() const { return failures_; }

 private:
  std::string unseen_part(std::string_view output);

  EventSink sink_;
  Screen* screen_;
  std::mutex mutex_;
  std::unordered_set<Digest> seen_;
  std::vector<StepFailure> failures_;
};

}  // namespace kiln
