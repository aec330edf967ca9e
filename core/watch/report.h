#pragma once

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>

#include "event.h"

/* Appends events to the record. All of it may be called between vfork and exec, and from a signal handler.
 * A `folder` is a descriptor or AT_FDCWD, and an `error` is errno, or 0 after a success. */

/* The function that a wrapper stands in front of; null if there is none. The first call reports in. */
void* wrapped_function(const char* name);

void report(enum WatchEventKind kind, int folder, const char* path, const char* value);
/* Reports `kind` with the file's present state, or else that it was not there. */
void report_look(enum WatchEventKind kind, int folder, const char* path, int error);
void report_open(int folder, const char* path, int flags, int file, int error);
/* After a call that does not follow a link at the end of its path. */
void report_link(int folder, const char* path, int error);
/* `opened` is what `path` led to. */
void report_real_path(int folder, const char* path, int opened);
/* Before a change of the working folder. */
void report_entering(const char* path);
void report_lost_track(const char* why);
void report_new_libraries(void);

/* Looks for `name` in each of the `folders` between colons, and reports what it finds, up to the first file
 * with any of `mode` set. Gives that file's path in `found`, which has PATH_MAX bytes; false if there is
 * none. */
int search_folders(const char* folders, const char* name, unsigned mode, char* found);

/* Defines the function `name`, to run `before`, the real one, and `after`, which sees `result` and `error`.
 * The name in C differs, as the headers redirect some of these and declare others with inline bodies. */
#define WRAP_AROUND(type, failure, name, parameters, arguments, before, after)       \
  __attribute__((visibility("default"))) type wrap_##name parameters __asm__(#name); \
  type wrap_##name parameters {                                                      \
    static __typeof__(wrap_##name)* real;                                            \
    const int errno_before = errno;                                                  \
    if (real == NULL) real = wrapped_function(#name);                                \
    if (real == NULL) return errno = ENOSYS, (failure);                              \
    before; /* NOLINT(bugprone-macro-parentheses) */                                 \
    errno = errno_before;                                                            \
    __typeof__(real arguments) result = real arguments;                              \
    const int errno_after = errno;                                                   \
    __attribute__((unused)) const int error = result == (failure) ? errno_after : 0; \
    if (error != EFAULT) (after);                                                    \
    errno = errno_after;                                                             \
    return result;                                                                   \
  }

#define WRAP(name, parameters, arguments, after) \
  WRAP_AROUND(int, -1, name, parameters, arguments, (void)0, after)
#define WRAP_POINTER(name, parameters, arguments, after) \
  WRAP_AROUND(void*, NULL, name, parameters, arguments, (void)0, after)
