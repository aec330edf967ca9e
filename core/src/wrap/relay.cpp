#include "wrap/relay.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "support/file.h"
#include "support/spawn.h"
#include "support/text.h"

namespace kiln {
namespace {

/// While it lives, these signals wait to be taken.
class HeldSignals {
 public:
  HeldSignals() {
    ::sigemptyset(&held_);
    for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGCHLD})
      ::sigaddset(&held_, signal);
    ::pthread_sigmask(SIG_BLOCK, &held_, &before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  siginfo_t take() const {
    siginfo_t info{};
    TEMP_FAILURE_RETRY(::sigwaitinfo(&held_, &info));
    return info;
  }

 private:
  sigset_t held_{};
  sigset_t before_{};
};

/// A terminal signals its whole foreground group, but tells only a session's leader of a hang-up.
bool reached_the_command_too(const siginfo_t& info) {
  return info.si_code == SI_KERNEL && (info.si_signo == SIGINT || info.si_signo == SIGQUIT);
}

}  // namespace

ProcessResult run_relaying_signals(const std::string& program, std::vector<std::string> argv,
                                   const Environment& environment) {
  const std::string magic = magic_of(program);
  const bool is_bare_script = !magic.empty() && magic != "\177ELF" && !starts_with(magic, "#!");
  const std::string shell = environment.find_program("bash").value_or("/bin/sh");
  if (is_bare_script) {
    argv[0] = program;
    argv.insert(argv.begin(), shell);
  }
  std::vector<std::string> variables;
  variables.reserve(environment.variables.size());
  for (const auto& [name, value] : environment.variables) variables.push_back(name + "=" + value);

  const HeldSignals signals;
  const pid_t pid = spawn({is_bare_script ? shell : program, argv, std::move(variables)});
  int status = 0;
  for (pid_t ended = 0; ended != pid; ended = ::waitpid(pid, &status, WNOHANG)) {
    if (ended < 0) throw_io_error("wait for", program);
    const siginfo_t info = signals.take();
    if (info.si_signo != SIGCHLD && info.si_pid != pid && !reached_the_command_too(info))
      ::kill(pid, info.si_signo);
  }
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  return {signal != 0 ? 128 + signal : WEXITSTATUS(status), signal};
}

}  // namespace kiln
