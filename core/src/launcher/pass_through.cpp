#include "launcher/pass_through.h"

#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <future>

#include "support/file.h"
#include "support/process.h"
#include "support/text.h"
#include "support/waiting.h"

namespace kiln {
namespace {

bool uses_a_stream(const std::vector<std::string>& argv) {
  return std::any_of(argv.begin(), argv.end(), [](const std::string& word) {
    return word == "-" || word == "-o-" || contains(word, "/dev/std") || contains(word, "/fd/");
  });
}

pid_t start(const std::string& program, const std::vector<std::string>& argv,
            const Environment& environment) {
  std::vector<std::string> variables;
  for (const auto& [name, value] : environment.variables) variables.push_back(name + "=" + value);
  pid_t pid = 0;
  errno = ::posix_spawn(&pid, program.c_str(), nullptr, nullptr, null_terminated(argv).data(),
                        null_terminated(variables).data());
  if (errno != 0) throw_io_error("run", program);
  return pid;
}

int wait_for(pid_t pid, JobLimiter::Slot& slot, const Cancellation& cancellation) {
  // It is reaped only afterwards, so the signal cannot reach another process with its id.
  const std::future<void> exited = std::async(std::launch::async, [pid] {
    siginfo_t info{};
    TEMP_FAILURE_RETRY(::waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOWAIT));
  });
  while (exited.wait_for(kPollInterval) != std::future_status::ready) {
    if (cancellation.requested()) ::kill(pid, SIGTERM);
  }
  int status = 0;
  rusage usage{};
  if (::wait4(pid, &status, 0, &usage) < 0) throw_io_error("wait for", "the compiler");
  slot.measured(static_cast<std::uint64_t>(usage.ru_maxrss) * 1024);
  throw_if_cancelled(cancellation);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace

void exec_program(const std::string& program, const std::vector<std::string>& argv) {
  ::execv(program.c_str(), null_terminated(argv).data());
  throw_io_error("run", program);
}

int run_admitted(const std::string& program, const std::vector<std::string>& argv,
                 const Environment& environment, JobLimiter& limiter, const Cancellation& cancellation) {
  for (int lone_kills = 0;;) {
    const std::unique_ptr<JobLimiter::Slot> slot = limiter.acquire(0, cancellation);
    const int status = wait_for(start(program, argv, environment), *slot, cancellation);
    if (status != 128 + SIGKILL) return status;
    if (!slot->killed()) ++lone_kills;
    if (lone_kills == 2 || uses_a_stream(argv)) return status;
  }
}

}  // namespace kiln
