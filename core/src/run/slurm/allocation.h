#pragma once

#include <future>
#include <string>
#include <vector>

#include "run/runner.h"
#include "support/file.h"

namespace kiln {

/// The CPUs that Slurm has granted: those of the job that kiln runs in, or else a new job's.
/// A new job is released when this is destroyed, and also if kiln is killed.
class SlurmAllocation {
 public:
  struct Node {
    std::string name;
    unsigned cpus = 0;
  };

  /// The most CPUs that it will come to, found without asking Slurm.
  static unsigned most_cpus(const Runner::Settings& settings);

  /// Waits in Slurm's queue if it must. Throws Error if Slurm refuses.
  SlurmAllocation(const Runner::Settings& settings, const Cancellation& cancellation);

  const std::string& job_id() const { return job_id_; }
  const std::vector<Node>& nodes() const { return nodes_; }

 private:
  /// A running salloc, whose command ends when our end of its input is closed.
  class Lease {
   public:
    Lease() = default;
    ~Lease();

    /// The variables that describe the new job.
    Environment acquire(unsigned cpus, const Runner::Settings& settings, const Cancellation& cancellation);

   private:
    std::string read_line(const Runner::Settings& settings, const Cancellation& cancellation);

    Fd socket_;
    bool granted_ = false;
    Cancellation stop_;
    std::future<ProcessResult> salloc_;
  };

  Lease lease_;
  std::string job_id_;
  std::vector<Node> nodes_;
};

}  // namespace kiln
