#pragma once

#include <algorithm>

#include "c/bridge.h"
#include "kiln/c_runtime.h"

// What the functions of kiln/c_runtime.h share.

namespace kiln::c {

template <typename Enum>
Enum enum_of(std::size_t number, Enum last, const char* name) {
  if (number > static_cast<std::size_t>(last))
    throw Error(ErrorKind::configuration, std::to_string(number) + " is no " + name);
  return static_cast<Enum>(number);
}

template <typename T>
bool sets_reserved(const T& given) {
  return std::any_of(std::begin(given.reserved), std::end(given.reserved),
                     [](auto part) { return part != 0; });
}

template <typename T>
std::vector<T> array_of(const T* items, std::size_t count, const char* name) {
  if (count == 0) return {};
  std::vector<T> copy(&required(items, name), items + count);
  if (std::any_of(copy.begin(), copy.end(), sets_reserved<T>))
    throw Error(ErrorKind::configuration, std::string("'reserved' must be all zero in ") + name);
  return copy;
}

inline std::string bytes_of(const kiln_bytes& bytes) {
  if (bytes.size == 0) return {};
  return {&required(static_cast<const char*>(bytes.data), "data whose size is not 0"), bytes.size};
}

inline const Session& session_of(const kiln_session* session) {
  return required(session, "session").session;
}

}  // namespace kiln::c
