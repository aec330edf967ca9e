#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <queue>
#include <thread>
#include <vector>

#include "exec/step_runner.h"

namespace kiln {

/// Runs a graph of steps that grows while it runs, on one pool of threads, the longest steps first.
class Executor {
 public:
  /// Its calls come from any thread.
  class Listener {
   public:
    virtual ~Listener() = default;
    virtual void started(const Step& step) = 0;
    virtual void finished(const Step& step, std::size_t done, std::size_t known) = 0;
    /// `step` is null if a callback threw.
    virtual void failed(const Scope& scope, const Step* step, const Error& error) = 0;
  };

  /// The steps of one binary. Its callbacks never overlap, and only they may add to it.
  /// What a callback adds starts when the callback returns.
  class Chain;
  using Callback = std::function<void(Chain&)>;

  Executor(RunContext& context, Listener& listener, bool keep_going);
  ~Executor();

  /// Starts a chain with `first`. `scope` outlives the executor.
  void start(const Scope& scope, Callback first);
  /// Returns when all is done, or all that can be after a failure or a cancellation.
  void run();

  StepRunner& runner() { return runner_; }

 private:
  struct Node;
  struct Later {
    bool operator()(const Node* a, const Node* b) const;
  };

  void work();
  Node* take(std::unique_lock<std::mutex>& lock);
  bool process(Node& node);
  void make_ready(Node& node);
  void complete(Node& node);
  void release(Chain& chain, const std::vector<Node*>& nodes);
  void add_worker();

  RunContext& context_;
  Listener& listener_;
  const bool keep_going_;
  StepRunner runner_;
  std::vector<std::unique_ptr<Chain>> chains_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::priority_queue<Node*, std::vector<Node*>, Later> ready_;
  std::deque<Node*> deferred_;  ///< Steps whose result someone else is making.
  std::vector<std::thread> workers_;
  std::size_t busy_ = 0;
  std::size_t sequence_ = 0;
  std::size_t steps_known_ = 0;
  std::size_t steps_done_ = 0;
  bool stopping_ = false;
};

struct Executor::Node {
  Chain* chain = nullptr;
  Step step;
  Callback callback;  ///< Set in place of the step.
  std::vector<Node*> needs;
  std::vector<Node*> dependents;
  std::size_t waiting = 0;
  std::uint64_t priority = 0;
  std::size_t sequence = 0;
  bool done = false;
  bool was_deferred = false;
};

class Executor::Chain {
 public:
  explicit Chain(const Scope& scope) : scope_(scope) {}

  /// Throws Error if the step would write over a file that another makes or that it reads itself.
  const Step& add(Stage stage, std::variant<Job, Task> work);
  void add_text(const Path& file, std::string contents);
  /// Runs `callback` once `files` are made.
  void after(const std::vector<Path>& files, Callback callback);
  /// Runs `callback` once everything else in the chain has succeeded.
  void finally(Callback callback);
  /// Null if no step makes `file`.
  Artifact* artifact(const Path& file) const;

 private:
  friend class Executor;

  Node& new_node();
  Artifact* need(Node& node, const Path& file);
  void declare_outputs(Node& node);

  const Scope& scope_;
  std::mutex callback_mutex_;
  std::deque<Node> nodes_;
  std::map<std::string, std::pair<Node*, Artifact*>> made_;  ///< The work folder's files, by name.
  std::vector<Node*> added_;
  Node* last_ = nullptr;
  // Guarded by the executor's mutex.
  std::size_t unfinished_ = 0;
  Node* waiting_last_ = nullptr;
};

}  // namespace kiln
