// Forks at random moments while other threads compile, load, evict and refresh. Each child uses the Jit that
// it inherited. Usage: fork_stress FORKS

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <iostream>
#include <random>
#include <thread>

#include "kiln/jit.h"

namespace {

constexpr int kCommonKernels = 6;

kiln::JitRequest request_for(int n) {
  kiln::JitRequest request;
  request.soc = "host";
  request.source_text = "extern \"C\" int run() { return N; }";
  request.defines["N"] = std::to_string(n);
  return request;
}

bool gives(const kiln::Jit& jit, int n) {
  return jit.get(request_for(n)).as<int()>()() == n;
}

/// Whether the future has its kernel, or else says that it is the parent's.
bool is_settled(const std::shared_future<kiln::Kernel>& future) {
  try {
    return static_cast<bool>(future.get());
  } catch (const kiln::Error& error) {
    return error.kind() == kiln::ErrorKind::cancelled;
  }
}

}  // namespace

int main(int argc, char** argv) {
  const int forks = argc == 2 ? std::stoi(argv[1]) : 0;
  kiln::Options options;
  options.jobs = 2;
  const kiln::Jit jit(kiln::Session(options), {"", 3});
  std::atomic<bool> is_over{false};
  std::atomic<int> newest{100};
  std::atomic<int> failures{0};
  const auto compile = [&] {
    while (!is_over) failures += gives(jit, ++newest) ? 0 : 1;
  };
  const auto churn = [&] {
    for (int i = 0; !is_over; ++i) {
      failures += gives(jit, i % kCommonKernels) ? 0 : 1;
      if (i % 5 == 0) jit.refresh();
    }
  };
  std::vector<std::thread> threads;
  threads.emplace_back(compile);
  threads.emplace_back(compile);
  threads.emplace_back(churn);

  std::mt19937 random(17);  // NOLINT(cert-msc*): the same forks each time.
  for (int i = 0; i < forks; ++i) {
    const int common = static_cast<int>(random() % kCommonKernels);
    const std::shared_future<kiln::Kernel> pending = jit.get_async(request_for(common));
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 3000));
    const pid_t child = ::fork();
    if (child == 0) {
      ::alarm(120);
      // Some ask for what the parent is compiling, and some for what nobody has.
      const int wanted = i % 100 == 0 ? -i : i % 10 == 0 ? newest.load() : common;
      ::_exit(is_settled(pending) && gives(jit, wanted) ? 0 : 1);
    }
    int status = -1;
    ::waitpid(child, &status, 0);
    if (status != 0) std::cerr << "fork " << i << " ended with status " << status << "\n";
    failures += status != 0 ? 1 : 0;
  }
  is_over = true;
  for (std::thread& thread : threads) thread.join();
  std::cout << forks << " forks, " << failures << " failures, " << newest - 100 << " compiles beside them\n";
}
