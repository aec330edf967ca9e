// redis://, which is Redis over plain TCP.

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include "redis_connection.h"

namespace kiln::storage {
namespace {

class PlainChannel final : public Channel {
 public:
  explicit PlainChannel(int socket) : socket_(socket) {}

  std::size_t send(std::string_view bytes) override {
    return checked(TEMP_FAILURE_RETRY(::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL)));
  }
  std::size_t receive(char* buffer, std::size_t size) override {
    return checked(TEMP_FAILURE_RETRY(::recv(socket_, buffer, size, 0)));
  }

 private:
  static std::size_t checked(ssize_t count) {
    if (count <= 0) throw_socket_error(count == 0 ? 0 : errno);
    return static_cast<std::size_t>(count);
  }

  int socket_;
};

class RedisStorage final : public RemoteStorage {
 public:
  std::unique_ptr<Connection> open(const Address& address) const override {
    return connect_to_redis(address, [](int socket, const std::string& /*host*/) {
      return std::make_unique<PlainChannel>(socket);
    });
  }
};

}  // namespace
}  // namespace kiln::storage

KILN_PLUGIN(RemoteStorage, kiln::storage::RedisStorage);
