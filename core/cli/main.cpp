#include <malloc.h>

#include <csignal>
#include <cstdio>

#include "cli/command.h"
#include "cli/console.h"

namespace kiln::cli {
namespace {

const Cancellation cancellation;
volatile std::sig_atomic_t received_signal = 0;

void on_signal(int signal) {
  received_signal = signal;
  cancellation.request();
}

/// Tools run in their own process groups, so kiln must live long enough to end them.
void catch_signals() {
  // Unlike an ignored signal, one that is caught has its default action again in the programs that kiln
  // starts.
  const auto catch_unless_ignored = [](int signal, void (*handler)(int)) {
    if (std::signal(signal, handler) == SIG_IGN) std::signal(signal, SIG_IGN);
  };
  for (const int signal : {SIGINT, SIGTERM, SIGQUIT, SIGPIPE}) std::signal(signal, on_signal);
  catch_unless_ignored(SIGHUP, on_signal);
  catch_unless_ignored(SIGXFSZ,
                       [](int) {});  // A write past a file size limit then fails like one to a full disk.
  std::signal(SIGCHLD, SIG_DFL);
}

/// Each variant's preprocessed text takes megabytes. Given back, they would be faulted in again for the next.
void keep_freed_memory() {
  constexpr int kMostKept = 32 << 20;
  ::mallopt(M_MMAP_THRESHOLD, kMostKept);
  ::mallopt(M_TRIM_THRESHOLD, kMostKept);
}

int run(int argc, char** argv) {
  try {
    if (const std::optional<int> status = run_as_launcher(argc, argv, cancellation)) return *status;
    if (const std::optional<int> status = run_as_wrap(argc, argv, cancellation)) return *status;
    if (const std::optional<int> status = run_as_opc(argc, argv, cancellation)) return *status;
    if (const std::optional<int> status = run_as_completer(argc, argv)) return *status;
    return dispatch(argc, argv, cancellation);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::cancelled) print_error(error);
    return error.kind() == ErrorKind::configuration ? kBadUsage : kBuildFailed;
  } catch (const std::exception& error) {
    print_error(Error(ErrorKind::io, error.what()));
    return kBuildFailed;
  }
}

}  // namespace

}  // namespace kiln::cli

int main(int argc, char** argv) {
  using namespace kiln::cli;
  catch_signals();
  keep_freed_memory();
  const int status = run(argc, argv);
  const bool written = std::fflush(stdout) == 0 && std::ferror(stdout) == 0;
  if (!written && received_signal == 0)
    print_error(kiln::Error(kiln::ErrorKind::io, "cannot write the standard output"));
  if (received_signal != 0) {
    // Dying by the signal tells a calling shell or make to stop as well.
    std::signal(received_signal, SIG_DFL);
    std::raise(received_signal);
  }
  return written || status != kDone ? status : kBuildFailed;
}
