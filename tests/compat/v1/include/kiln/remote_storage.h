#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/error.h"
#include "kiln/plugin.h"

namespace kiln {

/// Keeps named bytes for a shared cache. The plugin `storage-SCHEME` serves the URLs of that scheme.
/// kiln names, compresses and verifies the objects, and stops waiting for a call that takes too long.
class RemoteStorage {
 public:
  static constexpr int kVersion = 1;
  static constexpr const char* kName = "RemoteStorage";

  struct Address {
    std::string scheme;    ///< In lower case.
    std::string location;  ///< What follows "://", less the credentials and any final slash.
    std::string user;      ///< Neither this nor the password may appear in an Error.
    std::string password;
    std::string ca_file;                  ///< Empty for the system's certificates.
    std::chrono::milliseconds timeout{};  ///< No use waiting longer for a silent server.
  };

  struct Object {
    std::string name;  ///< Letters and digits, with '/' between the parts.
    std::string bytes;
  };

  /// To be told of bytes as they are sent or received, which earns more time. False asks the call to stop.
  using Progress = std::function<bool(std::size_t bytes)>;

  /// Takes one call at a time, from any thread. A call throws Error if it fails, and is then the last.
  class Connection {
   public:
    virtual ~Connection() = default;
    /// One answer for each name, in order; nothing for an object that is absent.
    /// An object larger than `max_size` is a failure.
    virtual std::vector<std::optional<std::string>> get(const std::vector<std::string>& names,
                                                        std::size_t max_size, const Progress& progress) = 0;
    /// Stores the objects in any order, in place of any with the same names.
    virtual void put(const std::vector<Object>& objects, const Progress& progress) = 0;
  };

  virtual ~RemoteStorage() = default;
  /// Must not wait for the server: that is for the first call. Throws Error for a bad address.
  virtual std::unique_ptr<Connection> open(const Address& address) const = 0;
};

/// The hash and the compression of a shared cache's format. They are a plugin, named `codec`, so that their
/// libraries are loaded only when a shared cache is used. Thread-safe.
class RemoteCodec {
 public:
  static constexpr int kVersion = 1;
  static constexpr const char* kName = "RemoteCodec";

  virtual ~RemoteCodec() = default;
  /// SHA-256, as 64 hexadecimal digits.
  virtual std::string hash(std::string_view bytes) const = 0;
  virtual std::string compress(std::string_view bytes) const = 0;
  /// Nothing if `packed` is damaged or holds more than `max_size` bytes.
  virtual std::optional<std::string> decompress(std::string_view packed, std::size_t max_size) const = 0;
};

}  // namespace kiln
