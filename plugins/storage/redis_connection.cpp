// The commands of one call are pipelined, so each call is one round trip to each server that it needs.

#include "redis_connection.h"

#include <fcntl.h>
#include <hiredis.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <map>
#include <system_error>
#include <tuple>
#include <utility>

namespace kiln::storage {
namespace {

using Progress = RemoteStorage::Progress;
using Words = std::vector<std::string_view>;
using Reply = std::unique_ptr<redisReply, decltype(&freeReplyObject)>;

constexpr std::size_t kChunk = 64 << 10;

[[noreturn]] void fail(const std::string& message) {
  throw Error(ErrorKind::io, message);
}

std::size_t reported(std::size_t count, const Progress& progress) {
  if (!progress(count)) throw Error(ErrorKind::timeout, "abandoned");
  return count;
}

void check_succeeded(const redisReply& reply) {
  constexpr std::size_t kMostShown = 200;
  if (reply.type == REDIS_REPLY_ERROR)
    fail("the server said: " + std::string(reply.str).substr(0, kMostShown));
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

/// The connection to one server.
class Node {
 public:
  Node(const RemoteStorage::Address& address, const Endpoint& endpoint, const ChannelMaker& make_channel,
       const Progress& progress) {
    const auto milliseconds = address.timeout.count();
    const timeval timeout{milliseconds / 1000, milliseconds % 1000 * 1000};
    context_.reset(redisConnectWithTimeout(endpoint.host.c_str(), endpoint.port, timeout));
    if (!context_) throw std::bad_alloc();
    if (context_->err != 0 || redisSetTimeout(context_.get(), timeout) != REDIS_OK) fail(context_->errstr);
    ::fcntl(context_->fd, F_SETFD, FD_CLOEXEC);
    channel_ = make_channel(context_->fd, endpoint.host);

    const auto& [user, password] = std::tie(address.user, address.password);
    if (!user.empty() || !password.empty()) {
      // As for redis-cli and ccache, one word before the '@' is the password.
      user.empty() || password.empty() ? queue({"AUTH", user + password}) : queue({"AUTH", user, password});
      flush(progress);
      // The server's own words are left out, as they may repeat the command.
      if (receive(0, progress)->type == REDIS_REPLY_ERROR) fail("the server refused the credentials");
    }
    if (endpoint.database.empty()) return;
    queue({"SELECT", endpoint.database});
    flush(progress);
    check_succeeded(*receive(0, progress));
  }

  void queue(const Words& words) {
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
      rest.remove_prefix(reported(channel_->send(rest.substr(0, kChunk)), progress));
    }
  }

  Reply receive(std::size_t max_size, const Progress& progress) {
    for (std::size_t received = 0; received <= max_size + 2 * kChunk;) {
      void* reply = nullptr;
      if (redisGetReplyFromReader(context_.get(), &reply) != REDIS_OK)
        fail("its answer is not that of Redis");
      if (reply != nullptr) return {static_cast<redisReply*>(reply), freeReplyObject};
      std::array<char, kChunk> buffer;
      const std::size_t count = reported(channel_->receive(buffer.data(), buffer.size()), progress);
      redisReaderFeed(context_->reader, buffer.data(), count);
      received += count;
    }
    fail("its answer is too large");
  }

 private:
  std::unique_ptr<redisContext, decltype(&redisFree)> context_{nullptr, redisFree};
  std::unique_ptr<Channel> channel_;
  std::string queued_;
};

/// A command, and where it is to go.
struct Request {
  Words words;
  std::string node;        ///< HOST:PORT; empty for the server that the URL names.
  bool is_asking = false;  ///< Its key is on its way to that node.
  Reply reply{nullptr, freeReplyObject};
};

class RedisConnection final : public RemoteStorage::Connection {
 public:
  RedisConnection(const RemoteStorage::Address& address, ChannelMaker make_channel)
      : address_(address), first_(address.location), make_channel_(std::move(make_channel)) {}

  std::vector<std::optional<std::string>> get(const std::vector<std::string>& names, std::size_t max_size,
                                              const Progress& progress) override {
    std::vector<Request> requests(names.size());
    for (std::size_t i = 0; i < names.size(); ++i) requests[i].words = {"GET", names[i]};
    perform(requests, max_size, progress);
    std::vector<std::optional<std::string>> answers(names.size());
    for (std::size_t i = 0; i < names.size(); ++i) {
      const redisReply& reply = *requests[i].reply;
      if (reply.type == REDIS_REPLY_STRING) answers[i].emplace(reply.str, reply.len);
    }
    return answers;
  }

  void put(const std::vector<RemoteStorage::Object>& objects, const Progress& progress) override {
    std::vector<Request> requests(objects.size());
    for (std::size_t i = 0; i < objects.size(); ++i)
      requests[i].words = {"SET", objects[i].name, objects[i].bytes};
    perform(requests, 0, progress);
  }

 private:
  /// Gives each request a reply that is no error.
  void perform(std::vector<Request>& requests, std::size_t max_size, const Progress& progress) {
    constexpr int kMostRounds = 5;
    for (int round = 0;; ++round) {
      std::map<std::string, std::vector<Request*>> by_node;
      for (Request& request : requests) {
        if (!request.reply) by_node[request.node].push_back(&request);
      }
      if (by_node.empty()) return;
      if (round == kMostRounds) fail("the cluster's nodes keep referring to each other");
      for (const auto& [name, batch] : by_node) exchange(name, batch, max_size, progress);
    }
  }

  void exchange(const std::string& name, const std::vector<Request*>& batch, std::size_t max_size,
                const Progress& progress) {
    const Endpoint endpoint = name.empty() ? first_ : Endpoint(name);
    Node& node = nodes_.try_emplace(name, address_, endpoint, make_channel_, progress).first->second;
    for (const Request* request : batch) {
      if (request->is_asking) node.queue({"ASKING"});
      node.queue(request->words);
    }
    node.flush(progress);
    for (Request* request : batch) {
      if (request->is_asking) check_succeeded(*node.receive(0, progress));
      Reply reply = node.receive(max_size, progress);
      if (redirect(*request, *reply, endpoint.host)) continue;
      check_succeeded(*reply);
      request->reply = std::move(reply);
    }
  }

  /// A cluster's node answers "MOVED SLOT HOST:PORT" or "ASK ..." for another's key. No host means its own.
  static bool redirect(Request& request, const redisReply& reply, const std::string& own_host) {
    if (reply.type != REDIS_REPLY_ERROR) return false;
    const std::string_view text(reply.str, reply.len);
    const std::string_view kind = text.substr(0, text.find(' '));
    if (kind != "MOVED" && kind != "ASK") return false;
    const std::string_view node = text.substr(text.rfind(' ') + 1);
    request.node = (node.rfind(':') == 0 ? own_host : "") + std::string(node);
    request.is_asking = kind == "ASK";
    return true;
  }

  const RemoteStorage::Address address_;
  const Endpoint first_;
  const ChannelMaker make_channel_;
  std::map<std::string, Node> nodes_;
};

}  // namespace

void throw_socket_error(int error) {
  if (error == 0) fail("the server closed the connection");
  throw Error(error == EAGAIN ? ErrorKind::timeout : ErrorKind::io, std::generic_category().message(error));
}

std::unique_ptr<RemoteStorage::Connection> connect_to_redis(const RemoteStorage::Address& address,
                                                            ChannelMaker make_channel) {
  return std::make_unique<RedisConnection>(address, std::move(make_channel));
}

}  // namespace kiln::storage
