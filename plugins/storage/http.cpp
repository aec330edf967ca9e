// A shared cache on an HTTP server that takes GET and PUT. The requests of one call run side by side.

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <deque>
#include <utility>

#include "kiln/remote_storage.h"
#include "util/sha256.h"

namespace kiln::storage {
namespace {

using Progress = RemoteStorage::Progress;

[[noreturn]] void fail(const std::string& message) {
  throw Error(ErrorKind::io, message);
}

/// A Bazel cache takes only a hash for a name, and checks what is under cas/ against it.
std::string url_of(const RemoteStorage::Address& address, const std::string& name) {
  const std::size_t plus = address.scheme.find('+');
  if (plus == std::string::npos) return address.scheme + "://" + address.location + "/" + name;
  return address.scheme.substr(plus + 1) + "://" + address.location + "/ac/" + util::sha256(name);
}

/// One request and its answer. Redirects are not followed, so credentials go to no other host.
class Exchange {
 public:
  Exchange(CURLM* multi, const RemoteStorage::Address& address, const std::string& name, std::size_t max_size)
      : multi_(multi), max_size_(max_size) {
    if (!easy_) throw std::bad_alloc();
    set(CURLOPT_URL, url_of(address, name).c_str());
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_USERAGENT, "kiln");
    set(CURLOPT_PRIVATE, this);
    set(CURLOPT_ERRORBUFFER, error_.data());
    set(CURLOPT_WRITEFUNCTION, &Exchange::on_data);
    set(CURLOPT_WRITEDATA, this);
    if (!address.user.empty() || !address.password.empty()) {
      set(CURLOPT_USERNAME, address.user.c_str());
      set(CURLOPT_PASSWORD, address.password.c_str());
    }
    if (!address.ca_file.empty()) set(CURLOPT_CAINFO, address.ca_file.c_str());
  }
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange() { curl_multi_remove_handle(multi_, easy_.get()); }

  /// Makes it a PUT. `bytes` and `headers` outlive it.
  void send(const std::string& bytes, const curl_slist* headers) {
    is_put_ = true;
    set(CURLOPT_CUSTOMREQUEST, "PUT");
    set(CURLOPT_HTTPHEADER, headers);
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(bytes.size()));
    set(CURLOPT_POSTFIELDS, bytes.data());
  }

  void start() { curl_multi_add_handle(multi_, easy_.get()); }

  /// Throws Error unless it went well.
  void finish(CURLcode code) {
    if (code == CURLE_WRITE_ERROR) fail("its answer is too large");
    if (code != CURLE_OK) fail(error_[0] != '\0' ? error_.data() : curl_easy_strerror(code));
    curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &status_);
    // A bucket that may not be listed will not say that an object is missing.
    if (is_put_ ? status_ / 100 == 2 : status_ == kOk || status_ == kNotFound || status_ == kForbidden)
      return;
    fail(std::string("the server answered a ") + (is_put_ ? "PUT" : "GET") + " with status " +
         std::to_string(status_));
  }

  std::size_t bytes_moved() const {
    curl_off_t sent = 0;
    curl_easy_getinfo(easy_.get(), CURLINFO_SIZE_UPLOAD_T, &sent);
    long headers = 0;
    curl_easy_getinfo(easy_.get(), CURLINFO_HEADER_SIZE, &headers);
    return static_cast<std::size_t>(sent + headers) + body_.size();
  }

  std::optional<std::string> take_object() {
    return status_ == kOk ? std::optional(std::move(body_)) : std::nullopt;
  }

 private:
  static constexpr long kOk = 200;
  static constexpr long kForbidden = 403;
  static constexpr long kNotFound = 404;

  template <typename T>
  void set(CURLoption option, T value) {
    if (const CURLcode code = curl_easy_setopt(easy_.get(), option, value)) fail(curl_easy_strerror(code));
  }

  static std::size_t on_data(char* data, std::size_t /*one*/, std::size_t size, void* self) {
    Exchange& exchange = *static_cast<Exchange*>(self);
    if (exchange.body_.size() + size > exchange.max_size_) return 0;
    exchange.body_.append(data, size);
    return size;
  }

  CURLM* multi_;
  std::size_t max_size_;
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::string body_;
  bool is_put_ = false;
  long status_ = 0;
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{curl_easy_init(), curl_easy_cleanup};
};

class HttpConnection final : public RemoteStorage::Connection {
 public:
  explicit HttpConnection(RemoteStorage::Address address) : address_(std::move(address)) {
    if (!multi_ || !put_headers_) throw std::bad_alloc();
    constexpr long kMostSockets = 16;
    curl_multi_setopt(multi_.get(), CURLMOPT_MAX_HOST_CONNECTIONS, kMostSockets);
    curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, kMostSockets);
    curl_slist_append(put_headers_.get(), "Expect:");  // Waiting for "100 Continue" costs a round trip.
  }

  std::vector<std::optional<std::string>> get(const std::vector<std::string>& names, std::size_t max_size,
                                              const Progress& progress) override {
    std::deque<Exchange> exchanges;
    for (const std::string& name : names) exchanges.emplace_back(multi_.get(), address_, name, max_size);
    perform(exchanges, progress);
    std::vector<std::optional<std::string>> answers;
    answers.reserve(names.size());
    for (Exchange& exchange : exchanges) answers.push_back(exchange.take_object());
    return answers;
  }

  void put(const std::vector<RemoteStorage::Object>& objects, const Progress& progress) override {
    constexpr std::size_t kLargestAnswer = 1 << 20;
    std::deque<Exchange> exchanges;
    for (const auto& [name, bytes] : objects)
      exchanges.emplace_back(multi_.get(), address_, name, kLargestAnswer).send(bytes, put_headers_.get());
    perform(exchanges, progress);
  }

 private:
  void perform(std::deque<Exchange>& exchanges, const Progress& progress) {
    constexpr int kPollMilliseconds = 20;
    for (Exchange& exchange : exchanges) exchange.start();
    for (std::size_t reported = 0;;) {
      int running = 0;
      if (const CURLMcode code = curl_multi_perform(multi_.get(), &running)) fail(curl_multi_strerror(code));
      int queued = 0;
      while (const CURLMsg* message = curl_multi_info_read(multi_.get(), &queued)) {
        void* exchange = nullptr;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &exchange);
        static_cast<Exchange*>(exchange)->finish(message->data.result);
      }
      std::size_t total = 0;
      for (const Exchange& exchange : exchanges) total += exchange.bytes_moved();
      total = std::max(total, reported);  // A request that is sent again counts from zero.
      const std::size_t fresh = total - std::exchange(reported, total);
      if (!progress(fresh)) throw Error(ErrorKind::timeout, "abandoned");
      if (running == 0) return;
      curl_multi_poll(multi_.get(), nullptr, 0, kPollMilliseconds, nullptr);
    }
  }

  const RemoteStorage::Address address_;
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{curl_multi_init(), curl_multi_cleanup};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> put_headers_{
      curl_slist_append(nullptr, "Content-Type: application/octet-stream"), curl_slist_free_all};
};

class HttpStorage final : public RemoteStorage {
 public:
  // It is never undone, as a call that was left behind may still be running.
  HttpStorage() { curl_global_init(CURL_GLOBAL_DEFAULT); }

  std::unique_ptr<Connection> open(const Address& address) const override {
    return std::make_unique<HttpConnection>(address);
  }
};

}  // namespace
}  // namespace kiln::storage

KILN_PLUGIN(RemoteStorage, kiln::storage::HttpStorage);
