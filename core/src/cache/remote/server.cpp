#include "cache/remote/server.h"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <future>
#include <thread>
#include <utility>

#include "support/waiting.h"

namespace kiln {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

/// How long a working server may take over this much.
milliseconds time_earned(std::size_t objects, std::size_t bytes) {
  constexpr std::size_t kMillisecondsPerObject = 5;
  constexpr std::size_t kBytesPerMillisecond = 256;
  return milliseconds(objects * kMillisecondsPerObject + bytes / kBytesPerMillisecond);
}

/// A request on a thread of its own, which is left behind if it does not end when it is asked to.
class Transfer {
 public:
  Transfer(const RemoteServer::Request& request, std::shared_ptr<RemoteStorage::Connection> connection)
      : objects_(request.objects) {
    std::packaged_task<void()> task(
        [send = request.send, connection = std::move(connection), state = state_] {
          // A write to a closed socket must fail, and not signal the program that embeds kiln.
          sigset_t signals;
          ::sigfillset(&signals);
          ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
          send(*connection, [&](std::size_t bytes) {
            state->bytes += bytes;
            return !state->abandoned;
          });
        });
    done_ = task.get_future();
    thread_ = std::thread(std::move(task));
  }

  ~Transfer() {
    state_->abandoned = true;
    const bool ended = !done_.valid() || done_.wait_for(10 * kPollInterval) == std::future_status::ready;
    ended ? thread_.join() : thread_.detach();
  }

  milliseconds wait(milliseconds patience, const Cancellation& cancellation) {
    const Clock::time_point start = Clock::now();
    Clock::time_point last_heard = start;
    for (std::size_t bytes = 0;;) {
      const bool ended = done_.wait_for(kPollInterval) == std::future_status::ready;
      const Clock::time_point now = Clock::now();
      if (const std::size_t before = std::exchange(bytes, state_->bytes); before != bytes) last_heard = now;
      const auto waited =
          std::chrono::duration_cast<milliseconds>(now - start) - time_earned(objects_, bytes);
      if (ended) {
        done_.get();
        return waited;
      }
      throw_if_cancelled(cancellation);
      if (waited > patience || now - last_heard > patience) throw Error(ErrorKind::timeout, "it is too slow");
    }
  }

 private:
  struct State {
    std::atomic<std::size_t> bytes{0};
    std::atomic<bool> abandoned{false};
  };

  std::size_t objects_;
  std::shared_ptr<State> state_ = std::make_shared<State>();
  std::future<void> done_;
  std::thread thread_;
};

}  // namespace

RemoteServer::Connection RemoteServer::take_idle() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) return nullptr;
  Connection connection = std::move(idle_.back());
  idle_.pop_back();
  return connection;
}

milliseconds RemoteServer::perform(const Request& request, milliseconds patience,
                                   const Cancellation& cancellation) {
  const auto perform_on = [&](const Connection& connection) {
    const milliseconds waited = Transfer(request, connection).wait(patience, cancellation);
    const std::lock_guard lock(mutex_);
    idle_.push_back(connection);
    return waited;
  };
  if (const Connection used = take_idle()) {
    try {
      return perform_on(used);
    } catch (const Error& error) {
      // Servers close a connection that sits idle through a long compile.
      if (error.kind() != ErrorKind::io) throw;
    }
  }
  return perform_on(settings_.storage().open(settings_.address));
}

}  // namespace kiln
