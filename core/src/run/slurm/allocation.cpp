#include "run/slurm/allocation.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "support/text.h"
#include "support/waiting.h"

namespace kiln {
namespace {

constexpr unsigned kMostCpusByDefault = 32;
constexpr const char* kJobId = "SLURM_JOB_ID";
constexpr const char* kNodeList = "SLURM_JOB_NODELIST";
constexpr const char* kCpusPerNode = "SLURM_JOB_CPUS_PER_NODE";

/// Describes the job on its input, which is a socket, and then waits for that to be closed.
constexpr const char* kHoldScript =
    R"(echo "$SLURM_JOB_ID $SLURM_JOB_NODELIST $SLURM_JOB_CPUS_PER_NODE" >&0; read -r _; exit 0)";

/// Reads a list such as "72(x2),36". Empty if it is anything else.
std::vector<unsigned> cpus_per_node(std::string_view list) {
  constexpr std::uint64_t kMost = 1 << 20;
  std::vector<unsigned> counts;
  for (const std::string_view item : split(list, ",")) {
    const std::vector<std::string_view> parts = split(item, "(x)");
    const std::uint64_t cpus = parts.empty() ? 0 : parse_number(parts[0]).value_or(0);
    const std::uint64_t nodes = parts.size() > 1 ? parse_number(parts[1]).value_or(0) : 1;
    if (cpus == 0 || cpus > kMost || nodes == 0 || nodes > kMost) return {};
    counts.insert(counts.end(), nodes, static_cast<unsigned>(cpus));
  }
  return counts;
}

[[noreturn]] void throw_refusal(const std::string& program, const ProcessResult& result) {
  const std::string said = result.timed_out ? "no answer" : std::string(trim(result.err));
  throw Error(ErrorKind::io, "cannot get CPUs from Slurm, as " + program + " failed: " + said);
}

std::string ask_slurm(std::vector<std::string> argv, const Environment& environment,
                      const Cancellation& cancellation) {
  const std::string name = std::exchange(argv[0], runner_program(environment, argv[0]));
  ProcessResult result = run_process({std::move(argv)}, environment, cancellation);
  if (!result.succeeded()) throw_refusal(name, result);
  return std::move(result.out);
}

/// As many as are idle in the partition that salloc will use, so that the job need not queue.
unsigned cpus_to_request(const Runner::Settings& settings, const Cancellation& cancellation) {
  if (settings.jobs != 0) return settings.jobs;
  const std::string& partition = settings.environment["SALLOC_PARTITION"];
  const std::string table =
      ask_slurm({"sinfo", "--noheader", "--format=%P %C"}, settings.environment, cancellation);
  for (const std::string_view line : split(table, "\n")) {
    // NAME ALLOCATED/IDLE/OTHER/TOTAL, with a '*' after the name of the default partition.
    const std::vector<std::string_view> fields = split(line, " /*");
    if (fields.size() != 5 || !(partition.empty() ? contains(line, "*") : fields[0] == partition)) continue;
    return static_cast<unsigned>(
        std::clamp<std::uint64_t>(parse_number(fields[2]).value_or(0), 1, kMostCpusByDefault));
  }
  return 1;
}

}  // namespace

SlurmAllocation::Lease::~Lease() {
  if (!salloc_.valid()) return;
  socket_ = Fd();
  // A signal takes a waiting job out of the queue.
  if (!granted_ || salloc_.wait_for(std::chrono::seconds(10)) != std::future_status::ready) stop_.request();
  salloc_.wait();
}

std::string SlurmAllocation::Lease::read_line(const Runner::Settings& settings,
                                              const Cancellation& cancellation) {
  const auto slow = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  bool said_so = false;
  std::string line;
  while (!ends_with(line, "\n")) {
    throw_if_cancelled(cancellation);
    if (std::chrono::steady_clock::now() > slow && !std::exchange(said_so, true))
      settings.tell(Event::Kind::note, "waiting in Slurm's queue");
    pollfd polled{socket_.get(), POLLIN, 0};
    if (::poll(&polled, 1, static_cast<int>(kPollInterval.count())) <= 0) continue;
    std::array<char, 4096> buffer;
    const ssize_t count = TEMP_FAILURE_RETRY(::read(socket_.get(), buffer.data(), buffer.size()));
    if (count <= 0) throw_refusal("salloc", salloc_.get());
    line.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return line;
}

Environment SlurmAllocation::Lease::acquire(unsigned cpus, const Runner::Settings& settings,
                                            const Cancellation& cancellation) {
  // With --no-kill, the loss of one node does not end the job.
  Command command{{runner_program(settings.environment, "salloc"), "--job-name=kiln", "--no-kill",
                   "--ntasks=" + std::to_string(cpus), "/bin/sh", "-c", kHoldScript}};
  command.time_limit = std::chrono::hours(24 * 365);
  command.ends_by_itself = true;
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw_io_error("create", "a socket");
  socket_ = Fd(ends[0]);
  command.input = ends[1];
  salloc_ = std::async(std::launch::async, [command, environment = settings.environment, stop = stop_] {
    const Fd closed_at_the_end(command.input);
    return run_process(command, environment, stop);
  });

  const std::string line = read_line(settings, cancellation);
  granted_ = true;
  std::vector<std::string_view> words = split(line, " \n");
  words.resize(3);
  Environment job;
  job.variables = {{kJobId, std::string(words[0])},
                   {kNodeList, std::string(words[1])},
                   {kCpusPerNode, std::string(words[2])}};
  return job;
}

unsigned SlurmAllocation::most_cpus(const Runner::Settings& settings) {
  if (settings.jobs != 0) return settings.jobs;
  if (settings.environment[kJobId].empty()) return kMostCpusByDefault;
  const std::vector<unsigned> counts = cpus_per_node(settings.environment[kCpusPerNode]);
  return std::max(1U, std::accumulate(counts.begin(), counts.end(), 0U));
}

SlurmAllocation::SlurmAllocation(const Runner::Settings& settings, const Cancellation& cancellation) {
  const Environment job =
      settings.environment[kJobId].empty()
          ? lease_.acquire(cpus_to_request(settings, cancellation), settings, cancellation)
          : settings.environment;
  job_id_ = job[kJobId];
  const std::vector<unsigned> counts = cpus_per_node(job[kCpusPerNode]);
  const std::string listing = counts.empty() ? ""
                                             : ask_slurm({"scontrol", "show", "hostnames", job[kNodeList]},
                                                         settings.environment, cancellation);
  const std::vector<std::string_view> names = split(listing, "\n");
  if (names.empty() || names.size() != counts.size()) {
    throw Error(ErrorKind::configuration, std::string(kNodeList) + " and " + kCpusPerNode +
                                              " do not describe the Slurm job " + job_id_ + "; unset " +
                                              kJobId + " to have kiln get a job of its own");
  }
  for (std::size_t i = 0; i < names.size(); ++i) nodes_.push_back({std::string(names[i]), counts[i]});
}

}  // namespace kiln
