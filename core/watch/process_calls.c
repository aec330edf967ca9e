/* The C library's functions that start a program, or that do what cannot be followed. */

#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "report.h"

typedef const char* Path;
typedef char* const* Words;

static void will_start(Path program) {
  report_new_libraries();
  report(kWatchWillStart, AT_FDCWD, program, "");
}

static void report_start(Path program, int error) {
  if (error == 0) return;
  report(kWatchDidNotStart, AT_FDCWD, program, "");
  report_look(kWatchTested, AT_FDCWD, program, 0);
}

/* Gives the file that execvp will run, as it will spell it. */
static void will_start_on_path(Path name, char* program) {
  const char* folders = getenv("PATH");
  if (strchr(name, '/') != NULL ||
      !search_folders(folders != NULL ? folders : "/bin:/usr/bin", name, 0111, program))
    *stpncpy(program, name, strnlen(name, PATH_MAX - 1)) = '\0';
  will_start(program);
}

static void report_added_open(Path path, int flags) {
  const enum WatchEventKind write = (flags & O_APPEND) != 0 ? kWatchAppended : kWatchCreated;
  (flags & O_ACCMODE) == O_RDONLY ? report_look(kWatchRead, AT_FDCWD, path, 0)
                                  : report(write, AT_FDCWD, path, "");
}

static int takes_a_path(long number) {
  switch (number) {
#ifdef SYS_open
    case SYS_open:
    case SYS_stat:
    case SYS_lstat:
    case SYS_access:
    case SYS_readlink:
#endif
#ifdef SYS_openat2
    case SYS_openat2:
    case SYS_io_uring_setup:
#endif
    case SYS_openat:
    case SYS_newfstatat:
    case SYS_statx:
    case SYS_faccessat:
    case SYS_readlinkat:
    case SYS_getdents64:
    case SYS_execve:
    case SYS_execveat:
      return 1;
    default:
      return 0;
  }
}

#define WRAP_EXEC(name, parameters, arguments) \
  WRAP_AROUND(int, -1, name, parameters, arguments, will_start(p), report_start(p, error))
#define WRAP_EXEC_ON_PATH(name, parameters, arguments)                      \
  WRAP_AROUND(int, -1, name, parameters, arguments, char program[PATH_MAX]; \
              will_start_on_path(p, program), report_start(program, error))
/* No argument of these is looked at, and none has more than six. */
#define WRAP_BLIND(name, after)                                                                              \
  WRAP_AROUND(long, -1, name, (long a, long b, long c, long d, long e, long f), (a, b, c, d, e, f), (void)0, \
              after)
#define WRAP_UNSEEN(name) WRAP_BLIND(name, report_lost_track("calls " #name))
#define WRAP_CALENDAR(name) WRAP_BLIND(name, report(kWatchReadCalendar, AT_FDCWD, "", ""))

// clang-format off
WRAP_EXEC(execve, (Path p, Words argv, Words variables), (p, argv, variables))
WRAP_EXEC(execv, (Path p, Words argv), (p, argv))
WRAP_EXEC_ON_PATH(execvpe, (Path p, Words argv, Words variables), (p, argv, variables))
WRAP_EXEC_ON_PATH(execvp, (Path p, Words argv), (p, argv))
WRAP_AROUND(int, -1, posix_spawn, (void* pid, Path p, void* actions, void* settings, Words argv, Words variables),
            (pid, p, actions, settings, argv, variables), will_start(p), report_start(p, result))
WRAP_AROUND(int, -1, posix_spawnp, (void* pid, Path p, void* actions, void* settings, Words argv, Words variables),
            (pid, p, actions, settings, argv, variables), char program[PATH_MAX]; will_start_on_path(p, program),
            report_start(program, result))
WRAP_AROUND(int, -1, system, (const char* line), (line), will_start("/bin/sh"), (void)0)
WRAP_AROUND(void*, NULL, popen, (const char* line, const char* mode), (line, mode), will_start("/bin/sh"), (void)0)
WRAP(posix_spawn_file_actions_addopen, (void* actions, int number, Path p, int flags, int mode),
     (actions, number, p, flags, mode), report_added_open(p, flags))
WRAP_AROUND(int, -1, fexecve, (int file, Words argv, Words variables), (file, argv, variables),
            report_lost_track("calls fexecve"), (void)0)
WRAP_AROUND(int, -1, execveat, (int f, Path p, Words argv, Words variables, int flags), (f, p, argv, variables, flags),
            report_lost_track("calls execveat"), (void)0)

/* A wrapper of dlopen would change where it searches, so its libraries are listed before they go. */
WRAP_AROUND(int, -1, dlclose, (void* library), (library), report_new_libraries(), (void)0)
WRAP_AROUND(int, -1, _exit, (int status), (status), report_new_libraries(), (void)0)
WRAP_AROUND(int, -1, _Exit, (int status), (status), report_new_libraries(), (void)0)

WRAP_UNSEEN(glob) WRAP_UNSEEN(glob64) WRAP_UNSEEN(wordexp) WRAP_UNSEEN(fts_open) WRAP_UNSEEN(fts64_open)
WRAP_UNSEEN(ftw) WRAP_UNSEEN(ftw64) WRAP_UNSEEN(nftw) WRAP_UNSEEN(nftw64)
WRAP_UNSEEN(chroot) WRAP_UNSEEN(mount) WRAP_UNSEEN(setns) WRAP_UNSEEN(posix_spawn_file_actions_addchdir_np)
WRAP(connect, (int socket, void* address, unsigned size), (socket, address, size),
     error == 0 || error == EINPROGRESS ? report_lost_track("talks to a server") : (void)0)
WRAP_AROUND(long, -1, syscall, (long number, long a, long b, long c, long d, long e, long f), (number, a, b, c, d, e, f),
            takes_a_path(number) ? report_lost_track("makes its own system calls") : (void)0, (void)0)

WRAP_CALENDAR(localtime) WRAP_CALENDAR(localtime_r) WRAP_CALENDAR(gmtime) WRAP_CALENDAR(gmtime_r)
WRAP_CALENDAR(ctime) WRAP_CALENDAR(ctime_r)

/* Gathers the words up to a null into `argv`, and leaves `rest` after it. */
#define WRAP_EXEC_LIST(name, call)                                                                  \
  __attribute__((visibility("default"))) int wrap_##name(Path p, char* first, ...) __asm__(#name);  \
  int wrap_##name(Path p, char* first, ...) {                                                       \
    va_list rest;                                                                                   \
    va_start(rest, first);                                                                          \
    size_t count = 1;                                                                               \
    for (const char* word = first; word != NULL; word = va_arg(rest, char*)) ++count;               \
    va_end(rest);                                                                                   \
    char* argv[count];                                                                              \
    va_start(rest, first);                                                                          \
    for (size_t i = 0; i < count; ++i) argv[i] = i == 0 ? first : va_arg(rest, char*);              \
    const int result = (call);                                                                      \
    va_end(rest);                                                                                   \
    return result;                                                                                  \
  }

WRAP_EXEC_LIST(execl, wrap_execv(p, argv))
WRAP_EXEC_LIST(execlp, wrap_execvp(p, argv))
WRAP_EXEC_LIST(execle, wrap_execve(p, argv, va_arg(rest, Words)))
    // clang-format on
