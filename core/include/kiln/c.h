/* kiln for C, for other languages, and for C++ that was built with another ABI.
 *
 * - No exception leaves a function. One that can fail returns a kiln_status and takes `kiln_error** error`
 *   last. Unless that is NULL, it is set to NULL on success, and else to an error that the caller frees.
 * - Handles are opaque, and any thread may use them. Each is released by its _free, which accepts NULL.
 * - A struct starts with `struct_size`. Zero it, then set that to its sizeof. Zero and NULL mean the default.
 * - Arguments are copied. A string that is returned lives as long as the handle that it came from.
 */
#pragma once

/* NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C. */

#include <stddef.h>
#include <stdint.h>

#include "kiln/export.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The positive values are those of kiln::ErrorKind. Later releases may add more. */
typedef enum kiln_status {
  KILN_ERROR_INTERNAL = -1, /**< Such as running out of memory. */
  KILN_OK = 0,
  KILN_ERROR_CONFIGURATION = 1,
  KILN_ERROR_TOOLCHAIN = 2,
  KILN_ERROR_SOURCE = 3,
  KILN_ERROR_MISSING_HEADER = 4,
  KILN_ERROR_LINK = 5,
  KILN_ERROR_BACKEND = 6,
  KILN_ERROR_CRASH = 7,
  KILN_ERROR_KILLED = 8,
  KILN_ERROR_TIMEOUT = 9,
  KILN_ERROR_CANCELLED = 10,
  KILN_ERROR_IO = 11
} kiln_status;

typedef struct kiln_strings {
  const char* const* items;
  size_t count;
} kiln_strings;

typedef struct kiln_pair {
  const char* name;
  const char* value;
} kiln_pair;

typedef struct kiln_pairs {
  const kiln_pair* items;
  size_t count;
} kiln_pairs;

/* Errors */

typedef struct kiln_error kiln_error;

KILN_API kiln_status kiln_error_status(const kiln_error* error);
KILN_API const char* kiln_error_message(const kiln_error* error);
/** What the failed tool printed; empty if no tool failed. */
KILN_API const char* kiln_error_output(const kiln_error* error);
/** The failed tool's command, quoted for a shell; empty if no tool failed. */
KILN_API const char* kiln_error_command(const kiln_error* error);
KILN_API void kiln_error_free(kiln_error* error);

/* Sessions */

typedef enum kiln_event_kind {
  KILN_EVENT_NOTE,
  KILN_EVENT_WARNING,
  KILN_EVENT_OUTPUT,
  KILN_EVENT_STARTED,
  KILN_EVENT_FINISHED,
  KILN_EVENT_CACHED
} kiln_event_kind;

/** As kiln::Event. It lives only during the call. */
typedef struct kiln_event {
  size_t struct_size;
  kiln_event_kind kind;
  const char* step;
  const char* text;
  size_t done;
  size_t known;
} kiln_event;

typedef void (*kiln_event_sink)(const kiln_event* event, void* context);

typedef struct kiln_session_options {
  size_t struct_size;
  const char* cache_dir;
  size_t jobs;
  uint64_t memory_budget;
  /** Set on top of the process's variables. A NULL value unsets one. */
  kiln_pairs environment;
  kiln_event_sink on_event;
  void* context;
} kiln_session_options;

typedef struct kiln_session kiln_session;

/** `options` may be NULL. What is made from a session may outlive it. */
KILN_API kiln_status kiln_session_create(const kiln_session_options* options, kiln_session** session,
                                         kiln_error** error);
KILN_API void kiln_session_free(kiln_session* session);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*, readability-identifier-naming) */
