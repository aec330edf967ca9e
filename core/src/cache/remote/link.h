#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "cache/remote/server.h"
#include "cache/store.h"

namespace kiln {

/// One run's use of a shared cache. A failure is never an error: it gives one warning, and the run goes on
/// without the server. So do the runs that start in the next minute, since a build that goes through the
/// launcher is a run for each file. Calls throw only if they are cancelled. Thread-safe.
class RemoteLink {
 public:
  RemoteLink(RemoteServer& server, const Store& store, Cancellation cancellation)
      : server_(server), store_(store), cancellation_(std::move(cancellation)) {}

  /// Lets the next run try the server, whatever befell the last.
  static void forget_failures(const RemoteServer& server, const Store& store);

  bool can_read();
  bool can_write() { return !server_.settings().read_only && can_read() && writes_; }
  /// Only after `can_read` was true.
  const RemoteCodec& codec() const { return *codec_; }

  /// One answer for each name; nothing for an object that cannot be had.
  std::vector<std::optional<std::string>> get(std::vector<std::string> names, std::size_t max_size);
  bool put(std::vector<RemoteStorage::Object> objects);
  void report_damage(const std::string& name);

 private:
  enum class Access { read, write };

  static std::string failure_mark(const RemoteServer& server, const Store& store, Access access);
  bool failed_lately(Access access) const;
  bool perform(Access access, const RemoteServer::Request& request);
  void give_up(Access access, const std::string& cause);
  void warn(const std::string& problem);

  RemoteServer& server_;
  const Store& store_;
  const Cancellation cancellation_;
  std::once_flag started_;
  const RemoteCodec* codec_ = nullptr;
  std::atomic<bool> reads_{false};
  std::atomic<bool> writes_{false};
  std::atomic<bool> warned_{false};
  std::atomic<std::chrono::milliseconds::rep> lost_time_{0};
};

}  // namespace kiln
