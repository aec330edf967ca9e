#include "support/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <future>
#include <thread>

#include "support/file.h"
#include "support/spawn.h"
#include "support/text.h"
#include "support/waiting.h"

namespace kiln {
namespace {

using Clock = std::chrono::steady_clock;

/// The reading end of one of the child's streams.
class Capture {
 public:
  /// Returns the end for the child to write to.
  Fd connect() {
    auto [reading, writing] = make_pipe();
    pipe_ = std::move(reading);
    return std::move(writing);
  }

  Fd connect_terminal() {
    pipe_ = Fd(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
    std::array<char, 64> name{};
    if (!pipe_ || ::unlockpt(fd()) != 0 || ::ptsname_r(fd(), name.data(), name.size()) != 0) return connect();
    Fd terminal = Fd::open(name.data(), O_RDWR | O_NOCTTY);
    termios settings{};
    if (!terminal || ::tcgetattr(terminal.get(), &settings) != 0) return connect();
    ::cfmakeraw(&settings);
    ::tcsetattr(terminal.get(), TCSANOW, &settings);
    return terminal;
  }

  void keep_all() { head_size_ = npos; }

  int fd() const { return pipe_.get(); }

  void read_some() {
    std::array<char, 65536> buffer;
    const ssize_t count = TEMP_FAILURE_RETRY(::read(fd(), buffer.data(), buffer.size()));
    if (count <= 0) {
      pipe_ = Fd();
      return;
    }
    (head_.size() < head_size_ ? head_ : tail_).append(buffer.data(), static_cast<std::size_t>(count));
    if (tail_.size() > 2 * kTail) shorten_tail();
  }

  std::string text() && {
    return std::move(head_) + (shortened_ ? "\n[output left out]\n" : "") + errors_ + tail_;
  }

 private:
  static constexpr std::size_t kTail = 128 << 10;

  void shorten_tail() {
    const std::size_t cut = std::min(tail_.find('\n', kTail), tail_.size() - kTail / 2);
    for (const std::string_view line : split(std::string_view(tail_).substr(0, cut), "\n")) {
      if (errors_.size() < kTail && contains(line, "error:")) errors_.append(line).append("\n");
    }
    tail_.erase(0, cut);
    shortened_ = true;
  }

  Fd pipe_;
  std::size_t head_size_ = 4 << 20;
  std::string head_;
  std::string errors_;
  std::string tail_;
  bool shortened_ = false;
};

std::vector<std::string> variables_of(const Environment& environment,
                                      const std::map<std::string, std::string>& changes) {
  std::vector<std::string> variables;
  for (const auto& [name, value] : environment.variables) {
    if (changes.count(name) == 0) variables.push_back(name + "=" + value);
  }
  for (const auto& [name, value] : changes) {
    if (!value.empty()) variables.push_back(name + "=" + value);
  }
  return variables;
}

/// A library, by a name that can stand in LD_PRELOAD.
class Preload {
 public:
  explicit Preload(const std::string& library) : name_(library) {
    if (library.find_first_of(" :$") == npos) return;
    file_ = Fd::open(library, O_RDONLY);
    name_ = "/proc/" + link_target("/proc/self") + "/fd/" + std::to_string(file_.get());
  }

  const std::string& name() const { return name_; }

 private:
  std::string name_;
  Fd file_;
};

pid_t start(const Command& command, const Environment& environment, const std::string& preload,
            const Lifeline& lifeline, const Fd& out, const Fd& err) {
  std::map<std::string, std::string> changes = command.variables;
  if (!command.folder.empty()) changes["PWD"] = command.folder;  // Compilers put it in debug information.
  // Clang fails where GCC would turn to /tmp.
  if (!environment["TMPDIR"].empty() && !is_folder(environment["TMPDIR"])) changes.emplace("TMPDIR", "");
  const std::string& own = environment["LD_PRELOAD"];
  if (!preload.empty()) changes["LD_PRELOAD"] = own.empty() ? preload : own + ":" + preload;
  const Fd nothing = Fd::open("/dev/null", O_RDONLY);
  return spawn({command.argv.at(0),
                command.argv,
                variables_of(environment, changes),
                command.folder,
                {command.input >= 0 ? command.input : nothing.get(), out.get(), err.get()},
                true,
                command.ends_by_itself ? nullptr : &lifeline});
}

/// Leaves the child unreaped, so that its group's id cannot be reused before the group is ended.
bool has_exited(pid_t pid) {
  siginfo_t info{};
  return ::waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

/// Reads what is ready within `patience`. False if there was nothing.
bool pump(std::array<Capture, 2>& streams, std::chrono::milliseconds patience) {
  std::array<pollfd, 2> polled = {{{streams[0].fd(), POLLIN, 0}, {streams[1].fd(), POLLIN, 0}}};
  if (::poll(polled.data(), polled.size(), static_cast<int>(patience.count())) <= 0) return false;
  for (std::size_t i = 0; i < streams.size(); ++i) {
    if (polled[i].revents != 0) streams[i].read_some();
  }
  return true;
}

bool any_is_open(const std::array<Capture, 2>& streams) {
  return streams[0].fd() >= 0 || streams[1].fd() >= 0;
}

void end_group(pid_t pid, std::array<Capture, 2>& streams) {
  Clock::time_point deadline = Clock::now() + std::chrono::seconds(2);
  ::kill(-pid, SIGTERM);
  while (!has_exited(pid) && Clock::now() < deadline) std::this_thread::sleep_for(kPollInterval);
  ::kill(-pid, SIGKILL);
  // Until it dies, a child of the tool can still create a file that we are about to remove. Only the tool
  // can be waited for, but the streams close with the last of its children, unless a daemon holds them.
  deadline = Clock::now() + std::chrono::seconds(2);
  while (any_is_open(streams) && Clock::now() < deadline) pump(streams, kPollInterval);
}

void reap(pid_t pid, ProcessResult& result) {
  int status = 0;
  rusage usage{};
  if (TEMP_FAILURE_RETRY(::wait4(pid, &status, 0, &usage)) < 0) throw_io_error("wait for", "a child process");
  result.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  result.exit_status = result.signal != 0 ? 128 + result.signal : WEXITSTATUS(status);
  // A child starts from its parent's peak, so a figure no higher than ours says nothing.
  rusage own{};
  ::getrusage(RUSAGE_SELF, &own);
  if (usage.ru_maxrss > own.ru_maxrss)
    result.peak_memory = static_cast<std::uint64_t>(usage.ru_maxrss) * 1024;
}

}  // namespace

void remove_loader_complaints(ProcessResult& result, const std::string& preload) {
  constexpr std::string_view kStart = "ERROR: ld.so: object '";
  for (std::string* text : {&result.out, &result.err}) {
    for (std::size_t at = 0; !preload.empty() && (at = search(*text, kStart, at)) != npos;) {
      const std::size_t size = std::min(text->find('\n', at), text->size() - 1) + 1 - at;
      const bool is_ours = matches(std::string(kStart) + preload + "'*", text->substr(at, size));
      is_ours ? void(text->erase(at, size)) : void(at += size);
    }
  }
}

ProcessResult run_process(const Command& command, const Environment& environment,
                          const Cancellation& cancellation) {
  throw_if_cancelled(cancellation);
  struct sigaction on_child {};
  ::sigaction(SIGCHLD, nullptr, &on_child);
  if (on_child.sa_handler == SIG_IGN || (on_child.sa_flags & SA_NOCLDWAIT) != 0) {
    throw Error(ErrorKind::configuration,
                "this program ignores SIGCHLD, so kiln cannot learn how a tool ends; set it to SIG_DFL");
  }
  const Clock::time_point started = Clock::now();
  std::array<Capture, 2> streams;
  const Preload preload(command.preload);
  if (command.keeps_all_output) streams[0].keep_all();
  const Lifeline lifeline;
  const pid_t pid = start(command, environment, preload.name(), lifeline, streams[0].connect(),
                          command.errors_to_terminal ? streams[1].connect_terminal() : streams[1].connect());

  ProcessResult result;
  std::chrono::microseconds nap(50);
  while (!has_exited(pid)) {
    result.timed_out = Clock::now() - started > command.time_limit;
    if (result.timed_out || cancellation.requested()) {
      end_group(pid, streams);
      break;
    }
    if (any_is_open(streams)) {
      pump(streams, kPollInterval);
    } else {
      std::this_thread::sleep_for(nap);
      nap = std::min<std::chrono::microseconds>(2 * nap, kPollInterval);
    }
  }
  // Only what is already in the pipes: a daemon that the child left behind may hold them for ever.
  constexpr int kLastReads = 32;
  for (int reads = 0; reads < kLastReads && pump(streams, {});) ++reads;
  reap(pid, result);
  throw_if_cancelled(cancellation);
  result.time = std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - started);
  result.out = std::move(streams[0]).text();
  result.err = std::move(streams[1]).text();
  remove_loader_complaints(result, preload.name());
  return result;
}

ProcessResult run_in_foreground(const std::string& program, const std::vector<std::string>& argv,
                                const Environment& environment, const Cancellation& cancellation) {
  const pid_t pid = spawn({program, argv, variables_of(environment, {})});
  // It is reaped only afterwards, so the signal cannot reach another process with its id.
  const std::future<void> exited = std::async(std::launch::async, [pid] {
    siginfo_t info{};
    TEMP_FAILURE_RETRY(::waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOWAIT));
  });
  while (exited.wait_for(kPollInterval) != std::future_status::ready) {
    if (cancellation.requested()) ::kill(pid, SIGTERM);
  }
  ProcessResult result;
  reap(pid, result);
  throw_if_cancelled(cancellation);
  return result;
}

void exec_program(const std::string& program, const std::vector<std::string>& argv) {
  ::execv(program.c_str(), null_terminated(argv).data());
  throw_io_error("run", program);
}

}  // namespace kiln
