#include "run/slurm/runner.h"

#include <algorithm>
#include <csignal>
#include <limits>
#include <optional>

#include "run/slots.h"
#include "run/slurm/allocation.h"
#include "support/text.h"
#include "support/waiting.h"

namespace kiln {
namespace {

using Clock = std::chrono::steady_clock;

// Slurm mixes its own messages into a step's error stream, and its own failures into the exit status. So a
// step sends all of the tool's part on its output: OUT, kErrMark, ERR, kStatusMark, STATUS, and a full stop.
// The script's arguments are the two marks, the folder, a library to preload and the command; none of them is
// parsed by the shell. The library is named by a descriptor, as LD_PRELOAD cannot hold every path, and left
// out on a node that lacks it.
constexpr std::string_view kErrMark = "\037kiln-stderr\037";
constexpr std::string_view kStatusMark = "\037kiln-status\037";
constexpr const char* kStepScript = R"(err=$1 status=$2 library=$4; cd "$3" || exit; shift 4; exec 3>&1
if [ -r "$library" ]; then exec 9<"$library"; export LD_PRELOAD="${LD_PRELOAD:+$LD_PRELOAD:}/proc/$$/fd/9"; fi
rest=$("$@" 2>&1 >&3 3>&- 9<&-; printf '%s%d.' "$status" $?); printf '%s%s' "$err" "$rest")";

/// Turns what srun did into what the tool did.
ProcessResult unwrap(ProcessResult step) {
  step.peak_memory = 0;
  step.signal = 0;
  step.ran_elsewhere = true;
  if (step.timed_out) return step;
  const std::size_t mark = step.out.rfind(kStatusMark);
  std::optional<std::uint64_t> status;
  if (mark != std::string::npos && ends_with(step.out, ".")) {
    const std::size_t start = mark + kStatusMark.size();
    status = parse_number(std::string_view(step.out).substr(start, step.out.size() - start - 1));
  }
  // When Slurm ends a step, the tool may die just before the script does.
  step.lost = !status || *status == 128 + SIGTERM;
  if (step.lost) return step;
  step.exit_status = static_cast<int>(*status);
  step.out.resize(mark);
  const std::size_t end_of_out = std::min(step.out.rfind(kErrMark), step.out.size());
  step.err = step.out.substr(std::min(end_of_out + kErrMark.size(), step.out.size()));
  step.out.resize(end_of_out);
  remove_loader_complaints(step, "/proc/*/fd/9");
  return step;
}

/// srun takes the shape of a step from these variables, which describe the job or step that kiln runs in.
Environment without_step_options(Environment environment) {
  for (auto variable = environment.variables.begin(); variable != environment.variables.end();) {
    const std::string& name = variable->first;
    const bool is_option =
        starts_with(name, "SRUN_") || (starts_with(name, "SLURM_") && !starts_with(name, "SLURM_CONF"));
    variable = is_option ? environment.variables.erase(variable) : std::next(variable);
  }
  return environment;
}

/// kiln places the steps itself: one that has to wait for CPUs inside Slurm waits for seconds.
class NodePool {
 public:
  struct Node : SlurmAllocation::Node {
    unsigned running = 0;
    Clock::time_point shunned_until;
  };

  explicit NodePool(const std::vector<SlurmAllocation::Node>& nodes) {
    for (const SlurmAllocation::Node& node : nodes) nodes_.push_back({node});
  }

  /// One CPU of the least busy node, held until the last copy is destroyed.
  std::shared_ptr<Node> take(const Cancellation& cancellation) {
    std::unique_lock lock(mutex_);
    Node* node = nullptr;
    while ((node = least_busy()) == nullptr) {
      throw_if_cancelled(cancellation);
      freed_.wait_for(lock, kPollInterval);
    }
    ++node->running;
    lock.unlock();
    return {node, [this](Node* taken) { give_back(*taken); }};
  }

  /// Keeps jobs off `node` for a while. False if that was already so.
  bool shun(Node& node) {
    const std::lock_guard lock(mutex_);
    return std::exchange(node.shunned_until, Clock::now() + std::chrono::minutes(5)) <= Clock::now();
  }

 private:
  void give_back(Node& node) {
    const std::lock_guard lock(mutex_);
    --node.running;
    freed_.notify_one();
  }

  Node* least_busy() {
    // If all are shunned, the one whose loss is the oldest gets another chance.
    Clock::time_point soonest = Clock::time_point::max();
    for (const Node& node : nodes_) soonest = std::min(soonest, node.shunned_until);
    soonest = std::max(soonest, Clock::now());
    Node* best = nullptr;
    for (Node& node : nodes_) {
      if (node.shunned_until > soonest || node.running >= node.cpus) continue;
      if (best == nullptr || node.running * best->cpus < best->running * node.cpus) best = &node;
    }
    return best;
  }

  std::mutex mutex_;
  std::condition_variable freed_;
  std::vector<Node> nodes_;
};

class SlurmRunner final : public Runner, private JobLimiter {
 public:
  explicit SlurmRunner(Settings settings)
      : settings_(std::move(settings)),
        step_environment_(without_step_options(settings_.environment)),
        most_cpus_(SlurmAllocation::most_cpus(settings_)) {}

  JobLimiter* limiter() override { return this; }

  ProcessResult run(Command command, const Cancellation& cancellation) override {
    // srun takes a lone colon, wherever it stands, for the start of another command.
    if (std::count(command.argv.begin(), command.argv.end(), ":") != 0)
      return run_process(command, settings_.environment, cancellation);

    Cluster& granted = cluster(cancellation);
    const std::shared_ptr<NodePool::Node> node = granted.nodes.take(cancellation);
    // The steps on a node share all that the job has there, as local jobs share this machine.
    command.argv.insert(command.argv.begin(), {runner_program(settings_.environment, "srun"),
                                               "--jobid=" + granted.allocation.job_id(),
                                               "--nodelist=" + node->name,
                                               "--nodes=1",
                                               "--ntasks=1",
                                               "--overlap",
                                               "--whole",
                                               "--mem=0",
                                               "--cpu-bind=none",
                                               "--mpi=none",
                                               "--export=ALL",
                                               "--input=none",
                                               "--job-name=" + std::string(name_of(command.argv[0])),
                                               "/bin/sh",
                                               "-c",
                                               kStepScript,
                                               "kiln",
                                               std::string(kErrMark),
                                               std::string(kStatusMark),
                                               command.folder.empty() ? "." : command.folder,
                                               std::exchange(command.preload, {})});
    command.ends_by_itself = true;  // With the allocation.
    ProcessResult result = unwrap(run_process(command, step_environment_, cancellation));
    if (result.lost && granted.nodes.shun(*node))
      settings_.tell(Event::Kind::warning, "a job was lost on the Slurm node " + node->name +
                                               "; other nodes are preferred for now");
    return result;
  }

 private:
  struct Cluster {
    Cluster(const Settings& settings, const Cancellation& cancellation)
        : allocation(settings, cancellation),
          nodes(allocation.nodes()),
          slots(width_of(allocation, settings.jobs), std::numeric_limits<std::uint64_t>::max(), "") {}

    SlurmAllocation allocation;
    NodePool nodes;
    Slots slots;  ///< With none of this machine's limits.
  };

  static unsigned width_of(const SlurmAllocation& allocation, unsigned jobs) {
    unsigned cpus = 0;
    for (const SlurmAllocation::Node& node : allocation.nodes()) cpus += node.cpus;
    return jobs != 0 ? std::min(jobs, cpus) : cpus;
  }

  Cluster& cluster(const Cancellation& cancellation) {
    std::unique_lock lock(mutex_, std::defer_lock);
    do {
      throw_if_cancelled(cancellation);
    } while (!lock.try_lock_for(kPollInterval));
    if (cluster_) return *cluster_;
    cluster_ = std::make_unique<Cluster>(settings_, cancellation);
    settings_.tell(Event::Kind::note, "running up to " + count_of(cluster_->slots.width(), "job") +
                                          " at once on " +
                                          count_of(cluster_->allocation.nodes().size(), "node") +
                                          " of the Slurm job " + cluster_->allocation.job_id());
    return *cluster_;
  }

  std::unique_ptr<Slot> acquire(std::uint64_t memory, const Cancellation& cancellation) override {
    return cluster(cancellation).slots.acquire(memory, cancellation);
  }

  unsigned width() override { return most_cpus_; }

  const Settings settings_;
  const Environment step_environment_;
  const unsigned most_cpus_;
  std::timed_mutex mutex_;
  std::unique_ptr<Cluster> cluster_;
};

}  // namespace

std::unique_ptr<Runner> make_slurm_runner(Runner::Settings settings) {
  return std::make_unique<SlurmRunner>(std::move(settings));
}

}  // namespace kiln
