#include "cache/remote/link.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>

#include "cache/remote/url.h"

namespace kiln {

std::string RemoteLink::failure_mark(const RemoteServer& server, const Store& store, Access access) {
  return join_path(store.root(), (access == Access::read ? "cannot-read-" : "cannot-write-") +
                                     Digest::of(public_url(server.settings().address)).hex());
}

void RemoteLink::forget_failures(const RemoteServer& server, const Store& store) {
  for (const Access access : {Access::read, Access::write})
    ::unlink(failure_mark(server, store, access).c_str());
}

bool RemoteLink::failed_lately(Access access) const {
  constexpr std::time_t kPauseSeconds = 60;
  struct stat status {};
  return ::stat(failure_mark(server_, store_, access).c_str(), &status) == 0 &&
         std::abs(std::time(nullptr) - status.st_mtime) < kPauseSeconds;
}

bool RemoteLink::can_read() {
  std::call_once(started_, [&] {
    if (failed_lately(Access::read)) return;
    try {
      codec_ = &server_.settings().codec();
      reads_ = true;
      writes_ = !failed_lately(Access::write);
    } catch (const Error& error) {
      give_up(Access::read, error.what());
    }
  });
  return reads_;
}

void RemoteLink::warn(const std::string& problem) {
  if (warned_.exchange(true)) return;
  server_.settings().warn("the shared cache " + public_url(server_.settings().address) + " " + problem);
}

void RemoteLink::report_damage(const std::string& name) {
  warn("holds a damaged object, which is ignored: " + name);
}

void RemoteLink::give_up(Access access, const std::string& cause) {
  if (access == Access::read) reads_ = false;
  writes_ = false;
  if (failed_lately(access)) return;  // Another run has just said so.
  try {
    write_file(failure_mark(server_, store_, access), "", store_.file_mode());
  } catch (const Error&) {
    // The next run then finds out for itself.
  }
  warn((access == Access::read ? "is not being used: " : "is not being written to: ") + cause);
}

bool RemoteLink::perform(Access access, const RemoteServer::Request& request) {
  const std::chrono::milliseconds timeout = server_.settings().address.timeout;
  try {
    const auto waited =
        server_.perform(request, timeout - std::chrono::milliseconds(lost_time_), cancellation_);
    // Slow answers add up, or a server that is always just in time could hold up every job.
    if (waited > timeout / 4) lost_time_ += waited.count();
    return true;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::cancelled) throw;
    if (error.kind() == ErrorKind::timeout) {
      give_up(Access::read, "it kept kiln waiting for " + std::to_string(timeout.count()) +
                                " ms; KILN_REMOTE_CACHE_TIMEOUT sets that limit");
    } else {
      give_up(access, error.what());
    }
  } catch (const std::exception& error) {
    give_up(access, error.what());
  }
  return false;
}

std::vector<std::optional<std::string>> RemoteLink::get(std::vector<std::string> names,
                                                        std::size_t max_size) {
  using Answers = std::vector<std::optional<std::string>>;
  const std::size_t count = names.size();
  if (count == 0 || !can_read()) return Answers(count);
  const auto answers = std::make_shared<Answers>();
  const auto send = [answers, max_size, names = std::move(names)](auto& connection, const auto& progress) {
    *answers = connection.get(names, max_size, progress);
  };
  if (!perform(Access::read, {count, send}) || answers->size() != count) return Answers(count);
  return std::move(*answers);
}

bool RemoteLink::put(std::vector<RemoteStorage::Object> objects) {
  if (objects.empty()) return true;
  const auto shared = std::make_shared<const std::vector<RemoteStorage::Object>>(std::move(objects));
  const auto send = [shared](auto& connection, const auto& progress) { connection.put(*shared, progress); };
  return can_write() && perform(Access::write, {shared->size(), send});
}

}  // namespace kiln
