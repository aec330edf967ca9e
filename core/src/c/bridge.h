#pragma once

#include <map>
#include <string>
#include <vector>

#include "c/event_queue.h"
#include "kiln/c.h"
#include "kiln/session.h"
#include "support/fork.h"

// What every function of the C API is written with:
//
//   kiln_status kiln_x_create(const kiln_session* session, kiln_x** x, kiln_error** error) {
//     return guarded(error, [&] { create(x, [&] { return kiln_x{required(session, "session").session}; });
//     });
//   }

struct kiln_error {
  kiln_status status;
  std::string message;
  std::string output;
  std::string command;
};

struct kiln_session {
  kiln::Session session;
  std::shared_ptr<kiln::PerProcess<kiln::c::EventQueue>> events;  ///< Null unless they are queued.
};

namespace kiln::c {

kiln_error error_from(const Error& error);

/// The status of the exception being handled. Sets `*error`, if there is memory for it.
kiln_status current_failure(kiln_error** error) noexcept;

/// Runs `body`, and lets no exception out.
template <typename Body>
kiln_status guarded(kiln_error** error, Body body) noexcept {
  if (error != nullptr) *error = nullptr;
  try {
    body();
    return KILN_OK;
  } catch (...) {
    return current_failure(error);
  }
}

/// Throws a configuration Error that names a null argument.
template <typename T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) throw Error(ErrorKind::configuration, std::string(name) + " must not be NULL");
  return *pointer;
}

/// Hands the caller a new handle that holds what `make` returns, or null if that throws.
template <typename Handle, typename Make>
void create(Handle** result, Make make) {
  required(result, "the place for the result") = nullptr;
  *result = new Handle(make());
}

void copy_versioned(const void* given, void* known, std::size_t known_size);

/// A caller's struct as this release knows it: fields that the caller lacks, and all of a null one, are zero.
/// Throws a configuration Error if it sets a field of a later release.
template <typename Struct>
Struct versioned(const Struct* given) {
  Struct known{};
  if (given != nullptr) copy_versioned(given, &known, sizeof known);
  return known;
}

inline std::string text_of(const char* text, const char* otherwise = "") {
  return text != nullptr ? text : otherwise;
}

/// The items of a kiln_strings or a kiln_pairs.
template <typename List>
auto items_of(const List& list) {
  if (list.count != 0) required(list.items, "the items of a list whose count is not 0");
  return std::vector(list.items, list.items + list.count);
}

std::vector<std::string> texts_of(const kiln_strings& strings);
/// A null value reads as empty.
std::map<std::string, std::string> map_of(const kiln_pairs& pairs);
/// Empty for a null `sink`.
EventSink sink_of(kiln_event_sink sink, void* context);

}  // namespace kiln::c
