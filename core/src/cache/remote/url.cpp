#include "cache/remote/url.h"

#include <algorithm>
#include <charconv>

#include "support/text.h"

namespace kiln {
namespace {

/// A '%' that starts no escape stands for itself.
std::string percent_decoded(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    unsigned char byte = 0;
    const bool escaped = text[0] == '%' && text.size() >= 3 &&
                         std::from_chars(text.data() + 1, text.data() + 3, byte, 16).ptr == text.data() + 3;
    decoded += escaped ? static_cast<char>(byte) : text[0];
    text.remove_prefix(escaped ? 3 : 1);
  }
  return decoded;
}

bool is_scheme(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(),
                                      [](char c) { return is_identifier_char(c) || c == '+' || c == '-'; });
}

}  // namespace

RemoteStorage::Address parse_remote_url(std::string_view url, const Location& where) {
  const auto fail = [&](const std::string& message) {
    throw Error(ErrorKind::configuration, where, message);
  };
  while (url.size() > 1 && url.back() == '/' && !ends_with(url, "://")) url.remove_suffix(1);
  if (starts_with(url, "/")) return {"file", std::string(url)};
  const std::size_t colon = url.find("://");
  if (colon == npos || !is_scheme(url.substr(0, colon)))
    fail("expected a URL such as redis://HOST or https://HOST/PATH, or the absolute path of a folder");

  RemoteStorage::Address address{lower(url.substr(0, colon))};
  std::string_view rest = url.substr(colon + 3);
  if (address.scheme == "file") {
    if (!starts_with(rest, "/")) fail("expected an absolute path, as in file:///mnt/cache");
    address.location = percent_decoded(rest);
    return address;
  }
  // The last '@' ends the credentials, so that no part of a password is ever taken for the host and shown.
  if (const std::size_t at = rest.rfind('@'); at != npos) {
    const std::size_t user_end = std::min(rest.find(':'), at);
    address.user = percent_decoded(rest.substr(0, user_end));
    if (user_end < at) address.password = percent_decoded(rest.substr(user_end + 1, at - user_end - 1));
    rest.remove_prefix(at + 1);
  }
  if (rest.empty() || rest[0] == '/' || rest[0] == ':') fail("the URL names no host");
  if (rest.find_first_of("?#| \t\n") != npos)
    fail("expected one URL, with no query or attributes; the other settings have variables of their own");
  address.location = rest;
  return address;
}

std::string public_url(const RemoteStorage::Address& address) {
  return address.scheme + "://" + address.location;
}

std::string storage_plugin_for(const RemoteStorage::Address& address) {
  const std::string& scheme = address.scheme;
  return "storage-" +
         (scheme == "https" || scheme == "bazel+http" || scheme == "bazel+https" ? "http" : scheme);
}

}  // namespace kiln
