#pragma once

#include <string>
#include <string_view>

#include "kiln/remote_storage.h"

namespace kiln {

/// Reads SCHEME://[USER[:PASSWORD]@]LOCATION, or an absolute path, which has the scheme "file".
/// Throws a configuration Error, at `where`, that repeats nothing of `url`.
RemoteStorage::Address parse_remote_url(std::string_view url, const Location& where);

/// The URL without its credentials.
std::string public_url(const RemoteStorage::Address& address);

/// The name of the plugin that serves `address`.
std::string storage_plugin_for(const RemoteStorage::Address& address);

}  // namespace kiln
