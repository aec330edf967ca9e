#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "kiln/remote_storage.h"

namespace kiln::storage {

/// Moves bytes over a connected socket. Each call moves at least one, or throws Error.
class Channel {
 public:
  virtual ~Channel() = default;
  virtual std::size_t send(std::string_view bytes) = 0;
  virtual std::size_t receive(char* buffer, std::size_t size) = 0;
};

/// `socket` outlives the channel, and has a timeout.
using ChannelMaker = std::function<std::unique_ptr<Channel>(int socket, const std::string& host)>;

/// Throws the Error for a call on a socket that failed with `error`, or met its end if that is 0.
[[noreturn]] void throw_socket_error(int error);

/// To one Redis server, or to a cluster through any of its nodes.
std::unique_ptr<RemoteStorage::Connection> connect_to_redis(const RemoteStorage::Address& address,
                                                            ChannelMaker make_channel);

}  // namespace kiln::storage
