#include "support/spawn.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "support/failure.h"
#include "support/file.h"

// posix_spawn can change the child's folder only from glibc 2.29 on.

namespace kiln {
namespace {

/// A handler of the parent's must not run in the child, which shares its memory.
void restore_signals(bool keep_ignored) {
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action {};
    if (::sigaction(signal, nullptr, &action) != 0 || action.sa_handler == SIG_DFL) continue;
    if (action.sa_handler != SIG_IGN || !keep_ignored) std::signal(signal, SIG_DFL);
  }
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

bool connect_streams(std::array<int, 3> streams) {
  // Where kiln itself has no input, one of these may have the number that another is to get.
  for (int& stream : streams) {
    if (stream >= 0 && stream <= STDERR_FILENO) stream = ::fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  }
  for (std::size_t number = 0; number < streams.size(); ++number) {
    if (streams[number] >= 0 && ::dup2(streams[number], static_cast<int>(number)) < 0) return false;
  }
  return true;
}

/// The child may allocate nothing. It writes errno to `errors` if it cannot start.
[[gnu::noinline]] pid_t fork_and_exec(const Spawn& request, char* const* argv, char* const* variables,
                                      int errors) {
  const pid_t pid = ::vfork();
  if (pid != 0) return pid;
  if ((!request.is_apart || ::setpgid(0, 0) == 0) && connect_streams(request.streams) &&
      (request.folder.empty() || ::chdir(request.folder.c_str()) == 0)) {
    if (request.lifeline != nullptr) request.lifeline->tie(::getpid());
    restore_signals(!request.is_apart);
    ::execve(request.program.c_str(), argv, variables);
  }
  const int error = errno;
  ::_exit(::write(errors, &error, sizeof error) > 0 ? 127 : 126);
}

}  // namespace

Lifeline::Lifeline() {
  const ForkGuard guard;
  std::pair<Fd, Fd> pipe = make_pipe();
  for (Fd* end : {&pipe.first, &pipe.second}) {
    ::fcntl(end->get(), F_SETSIG, SIGKILL);
    ::fcntl(end->get(), F_SETFL, O_ASYNC);
    ends_.emplace_back([end] { return std::move(*end); });
  }
}

void Lifeline::tie(pid_t group) const {
  for (const UninheritedFd& end : ends_) ::fcntl(end->get(), F_SETOWN, -group);
}

std::vector<char*> null_terminated(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

pid_t spawn(const Spawn& request) {
  const std::vector<char*> argv = null_terminated(request.argv);
  const std::vector<char*> variables = null_terminated(request.variables);
  // A child that the host forks meanwhile would keep the pipe open, so its end is not waited for.
  const auto [reading, writing] = make_pipe(O_NONBLOCK);
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t pid = fork_and_exec(request, argv.data(), variables.data(), writing.get());
  int error = errno;
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (pid > 0 && ::read(reading.get(), &error, sizeof error) <= 0) return pid;
  if (pid > 0) TEMP_FAILURE_RETRY(::waitpid(pid, nullptr, 0));
  if (!request.folder.empty() && !is_folder(request.folder))
    throw Error(ErrorKind::io, "cannot run " + request.program + " in " + request.folder + ", which is gone");
  throw Failure(ErrorKind::toolchain, Failure::Cause::cannot_start_tool,
                "cannot run " + request.program + ": " + std::generic_category().message(error), {}, {},
                request.argv);
}

}  // namespace kiln
