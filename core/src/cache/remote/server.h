#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "kiln/cancellation.h"
#include "kiln/remote_storage.h"

namespace kiln {

/// The connections to a shared cache, which outlive a run. No plugin is loaded before it is needed.
/// Thread-safe.
class RemoteServer {
 public:
  struct Settings {
    RemoteStorage::Address address;
    bool read_only = false;
    std::function<const RemoteStorage&()> storage;
    std::function<const RemoteCodec&()> codec;
    std::function<void(const std::string&)> warn;
  };

  struct Request {
    std::size_t objects = 0;
    /// It may outlive the call that started it, so it must own all that it uses.
    std::function<void(RemoteStorage::Connection&, const RemoteStorage::Progress&)> send;
  };

  explicit RemoteServer(Settings settings) : settings_(std::move(settings)) {}

  const Settings& settings() const { return settings_; }

  /// Returns how long it waited, beyond the time that its size earned. Throws Error if the request fails,
  /// is cancelled, or has waited for `patience`, even if it is stuck in a name look-up or on a dead mount.
  std::chrono::milliseconds perform(const Request& request, std::chrono::milliseconds patience,
                                    const Cancellation& cancellation);

 private:
  using Connection = std::shared_ptr<RemoteStorage::Connection>;

  Connection take_idle();

  const Settings settings_;
  std::mutex mutex_;
  std::vector<Connection> idle_;
};

}  // namespace kiln
