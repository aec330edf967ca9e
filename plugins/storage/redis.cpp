// A shared cache in Redis. The commands of one call are pipelined, so each call is one round trip.

#include <fcntl.h>
#include <hiredis.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <system_error>
#include <tuple>
#include <utility>

#include "kiln/remote_storage.h"

namespace kiln::storage {
namespace {

using Progress = RemoteStorage::Progress;
using Reply = std::unique_ptr<redisReply, decltype(&freeReplyObject)>;

constexpr std::size_t kChunk = 64 << 10;

[[noreturn]] void fail(const std::string& message) {
  throw Error(ErrorKind::io, message);
}

/// Reports the result of a send or a receive, and returns it as a count.
std::size_t moved(ssize_t count, const Progress& progress) {
  if (count == 0) fail("the server closed the connection");
  if (count < 0) {
    throw Error(errno == EAGAIN ? ErrorKind::timeout : ErrorKind::io, std::generic_category().message(errno));
  }
  if (!progress(static_cast<std::size_t>(count))) throw Error(ErrorKind::timeout, "abandoned");
  return static_cast<std::size_t>(count);
}

/// HOST[:PORT][/DATABASE], where an IPv6 address is in brackets.
struct Endpoint {
  std::string host;
  std::uint16_t port = 6379;
  std::string database;

  explicit Endpoint(std::string_view location) {
    if (const std::size_t slash = location.find('/'); slash != std::string_view::npos) {
      database = location.substr(slash + 1);
      location = location.substr(0, slash);
    }
    if (const std::size_t colon = location.rfind(':');
        colon != std::string_view::npos && location.back() != ']') {
      const char* end = location.data() + location.size();
      const auto [stop, error] = std::from_chars(location.data() + colon + 1, end, port);
      if (stop != end || error != std::errc()) fail("its port is not a number up to 65535");
      location = location.substr(0, colon);
    }
    const bool bracketed = location.size() > 2 && location.front() == '[';
    host = bracketed ? location.substr(1, location.size() - 2) : location;
  }
};

class RedisConnection final : public RemoteStorage::Connection {
 public:
  explicit RedisConnection(const RemoteStorage::Address& address)
      : address_(address), endpoint_(address.location) {}

  std::vector<std::optional<std::string>> get(const std::vector<std::string>& names, std::size_t max_size,
                                              const Progress& progress) override {
    connect(progress);
    for (const std::string& name : names) queue({"GET", name});
    flush(progress);
    std::vector<std::optional<std::string>> answers(names.size());
    for (std::optional<std::string>& answer : answers) {
      const Reply reply = receive_success(max_size, progress);
      if (reply->type == REDIS_REPLY_STRING) answer.emplace(reply->str, reply->len);
    }
    return answers;
  }

  void put(const std::vector<RemoteStorage::Object>& objects, const Progress& progress) override {
    connect(progress);
    for (const auto& [name, bytes] : objects) queue({"SET", name, bytes});
    flush(progress);
    for (std::size_t i = 0; i < objects.size(); ++i) receive_success(0, progress);
  }

 private:
  void connect(const Progress& progress) {
    if (context_) return;
    const auto milliseconds = address_.timeout.count();
    const timeval timeout{milliseconds / 1000, milliseconds % 1000 * 1000};
    context_.reset(redisConnectWithTimeout(endpoint_.host.c_str(), endpoint_.port, timeout));
    if (!context_) throw std::bad_alloc();
    if (context_->err != 0 || redisSetTimeout(context_.get(), timeout) != REDIS_OK) fail(context_->errstr);
    ::fcntl(context_->fd, F_SETFD, FD_CLOEXEC);

    const auto& [user, password] = std::tie(address_.user, address_.password);
    if (!user.empty() || !password.empty()) {
      // As for redis-cli and ccache, one word before the '@' is the password.
      user.empty() || password.empty() ? queue({"AUTH", user + password}) : queue({"AUTH", user, password});
      flush(progress);
      // The server's own words are left out, as they may repeat the command.
      if (receive(0, progress)->type == REDIS_REPLY_ERROR) fail("the server refused the credentials");
    }
    if (endpoint_.database.empty()) return;
    queue({"SELECT", endpoint_.database});
    flush(progress);
    receive_success(0, progress);
  }

  void queue(std::initializer_list<std::string_view> words) {
    std::vector<const char*> starts;
    std::vector<std::size_t> sizes;
    for (const std::string_view word : words) {
      starts.push_back(word.data());
      sizes.push_back(word.size());
    }
    char* text = nullptr;
    const auto size =
        redisFormatCommandArgv(&text, static_cast<int>(words.size()), starts.data(), sizes.data());
    if (size < 0) throw std::bad_alloc();
    const std::unique_ptr<char, decltype(&redisFreeCommand)> owner(text, redisFreeCommand);
    queued_.append(text, static_cast<std::size_t>(size));
  }

  // hiredis would do the sending and receiving too, but with no word of progress and no limit on size.
  void flush(const Progress& progress) {
    const std::string commands = std::exchange(queued_, {});
    for (std::string_view rest = commands; !rest.empty();) {
      const std::size_t size = std::min(rest.size(), kChunk);
      rest.remove_prefix(
          moved(TEMP_FAILURE_RETRY(::send(context_->fd, rest.data(), size, MSG_NOSIGNAL)), progress));
    }
  }

  Reply receive(std::size_t max_size, const Progress& progress) {
    for (std::size_t received = 0; received <= max_size + 2 * kChunk;) {
      void* reply = nullptr;
      if (redisGetReplyFromReader(context_.get(), &reply) != REDIS_OK)
        fail("its answer is not that of Redis");
      if (reply != nullptr) return {static_cast<redisReply*>(reply), freeReplyObject};
      std::array<char, kChunk> buffer;
      const std::size_t count =
          moved(TEMP_FAILURE_RETRY(::recv(context_->fd, buffer.data(), buffer.size(), 0)), progress);
      redisReaderFeed(context_->reader, buffer.data(), count);
      received += count;
    }
    fail("its answer is too large");
  }

  Reply receive_success(std::size_t max_size, const Progress& progress) {
    constexpr std::size_t kMostShown = 200;
    Reply reply = receive(max_size, progress);
    if (reply->type == REDIS_REPLY_ERROR)
      fail("the server said: " + std::string(reply->str).substr(0, kMostShown));
    return reply;
  }

  const RemoteStorage::Address address_;
  const Endpoint endpoint_;
  std::unique_ptr<redisContext, decltype(&redisFree)> context_{nullptr, redisFree};
  std::string queued_;
};

class RedisStorage final : public RemoteStorage {
 public:
  std::unique_ptr<Connection> open(const Address& address) const override {
    return std::make_unique<RedisConnection>(address);
  }
};

}  // namespace
}  // namespace kiln::storage

KILN_PLUGIN(RemoteStorage, kiln::storage::RedisStorage);
