// rediss://, which is Redis over TLS. It is a plugin of its own, so that redis:// does not load OpenSSL.

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <cerrno>

#include "redis_connection.h"

namespace kiln::storage {
namespace {

[[noreturn]] void throw_tls_error(const std::string& what) {
  const char* reason = ERR_reason_error_string(ERR_get_error());
  ERR_clear_error();
  throw Error(ErrorKind::io, reason == nullptr ? what : what + ": " + reason);
}

std::shared_ptr<SSL_CTX> verifying_context(const std::string& ca_file) {
  std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  if (!context || SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION) != 1)
    throw_tls_error("cannot set up TLS");
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  if ((ca_file.empty() ? SSL_CTX_set_default_verify_paths(context.get())
                       : SSL_CTX_load_verify_locations(context.get(), ca_file.c_str(), nullptr)) != 1)
    throw_tls_error("cannot read the certificates " + (ca_file.empty() ? "of the system" : "in " + ca_file));
  return context;
}

class TlsChannel final : public Channel {
 public:
  TlsChannel(SSL_CTX* context, int socket, const std::string& host) : tls_(SSL_new(context), SSL_free) {
    if (!tls_ || SSL_set_fd(tls_.get(), socket) != 1 || !expect_host(host))
      throw_tls_error("cannot set up TLS");
    checked([&] { return SSL_connect(tls_.get()); });
  }

  std::size_t send(std::string_view bytes) override {
    return checked([&] { return SSL_write(tls_.get(), bytes.data(), static_cast<int>(bytes.size())); });
  }
  std::size_t receive(char* buffer, std::size_t size) override {
    return checked([&] { return SSL_read(tls_.get(), buffer, static_cast<int>(size)); });
  }

 private:
  bool expect_host(std::string host) {
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls_.get()), host.c_str()) == 1) return true;
    return SSL_set1_host(tls_.get(), host.c_str()) == 1 &&
           SSL_set_tlsext_host_name(tls_.get(), host.data()) == 1;
  }

  template <typename Call>
  std::size_t checked(Call call) {
    ERR_clear_error();
    errno = 0;
    const int result = call();
    const int error = errno;
    if (result > 0) return static_cast<std::size_t>(result);
    if (const long verdict = SSL_get_verify_result(tls_.get()); verdict != X509_V_OK)
      throw Error(ErrorKind::io,
                  std::string("its certificate is refused: ") + X509_verify_cert_error_string(verdict));
    if (SSL_get_error(tls_.get(), result) == SSL_ERROR_SSL) throw_tls_error("TLS failed");
    throw_socket_error(error);
  }

  std::unique_ptr<SSL, decltype(&SSL_free)> tls_;
};

class TlsRedisStorage final : public RemoteStorage {
 public:
  // A call that was left behind may still be running when the program ends.
  TlsRedisStorage() { OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, nullptr); }

  std::unique_ptr<Connection> open(const Address& address) const override {
    return connect_to_redis(
        address, [context = verifying_context(address.ca_file)](int socket, const std::string& host) {
          return std::make_unique<TlsChannel>(context.get(), socket, host);
        });
  }
};

}  // namespace
}  // namespace kiln::storage

KILN_PLUGIN(RemoteStorage, kiln::storage::TlsRedisStorage);
