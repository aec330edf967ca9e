/* The C library's functions that take a path. Its inner calls bypass a wrapper, so each has its own. */

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "report.h"

typedef const char* Path;

static int flags_of(const char* mode) {
  const int access = strchr(mode, '+') != NULL ? O_RDWR : *mode == 'r' ? O_RDONLY : O_WRONLY;
  return access | (*mode == 'w' ? O_TRUNC : 0) | (*mode == 'a' ? O_APPEND : 0);
}

static void report_stream(Path path, const char* mode, FILE* stream, int error) {
  report_open(AT_FDCWD, path, flags_of(mode), stream != NULL ? fileno(stream) : -1, error);
}

static void report_status(int folder, Path path, int flags, int error) {
  if ((flags & AT_SYMLINK_NOFOLLOW) != 0) report_link(folder, path, error);
  report_look(kWatchExamined, folder, path, error);
}

static void report_listing(Path path, DIR* stream, int error) {
  report_look(kWatchListed, AT_FDCWD, path, error);
  if (stream != NULL) report_real_path(AT_FDCWD, path, dirfd(stream));
}

static void report_resolution(Path path, const char* real, int error) {
  real != NULL ? report(kWatchResolved, AT_FDCWD, path, real)
               : report_look(kWatchTested, AT_FDCWD, path, error);
}

static void report_change(enum WatchEventKind kind, int folder, Path path, int error) {
  error == 0 ? report(kind, folder, path, "") : report_look(kWatchTested, folder, path, error);
}

static void report_rename(int from_folder, Path from, int to_folder, Path to, int error) {
  report_change(kWatchRemoved, from_folder, from, error);
  if (error == 0) report(kWatchCreated, to_folder, to, "");
}

static void report_hard_link(int from_folder, Path from, int to_folder, Path to, int error) {
  report_look(kWatchRead, from_folder, from, 0);
  report_change(kWatchCreated, to_folder, to, error);
}

/* What is read through it would pass for the tool's own temporary file. */
static void report_new_link(int folder, Path path, int error) {
  report_change(kWatchCreated, folder, path, error);
  if (error == 0) report_lost_track("makes a symbolic link");
}

/* On the machines that this library is built for, the optional mode is passed like any other argument. */
#define WRAP_OPEN(name) \
  WRAP(name, (Path p, int flags, int mode), (p, flags, mode), report_open(AT_FDCWD, p, flags, result, error))
#define WRAP_OPENAT(name)                                               \
  WRAP(name, (int f, Path p, int flags, int mode), (f, p, flags, mode), \
       report_open(f, p, flags, result, error))
#define WRAP_CREAT(name) \
  WRAP(name, (Path p, int mode), (p, mode), report_open(AT_FDCWD, p, O_WRONLY | O_TRUNC, result, error))
#define WRAP_FOPEN(name) \
  WRAP_POINTER(name, (Path p, const char* mode), (p, mode), report_stream(p, mode, result, error))
#define WRAP_FREOPEN(name)                                                  \
  WRAP_POINTER(name, (Path p, const char* mode, FILE* old), (p, mode, old), \
               report_stream(p, mode, result, error))
#define WRAP_STAT(name, flags) \
  WRAP(name, (Path p, void* out), (p, out), report_status(AT_FDCWD, p, flags, error))
#define WRAP_XSTAT(name, flags) \
  WRAP(name, (int version, Path p, void* out), (version, p, out), report_status(AT_FDCWD, p, flags, error))
#define WRAP_FSTATAT(name) \
  WRAP(name, (int f, Path p, void* out, int flags), (f, p, out, flags), report_status(f, p, flags, error))
#define WRAP_FXSTATAT(name)                                                                   \
  WRAP(name, (int version, int f, Path p, void* out, int flags), (version, f, p, out, flags), \
       report_status(f, p, flags, error))
#define WRAP_ACCESS(name) \
  WRAP(name, (Path p, int mode), (p, mode), report_look(kWatchTested, AT_FDCWD, p, error))
#define WRAP_READLINK(name, folder, parameters, arguments) \
  WRAP_AROUND(ssize_t, -1, name, parameters, arguments, (void)0, report_link(folder, p, error))
#define WRAP_SCANDIR(name)                                                        \
  WRAP(name, (Path p, void* out, void* keep, void* order), (p, out, keep, order), \
       report_listing(p, NULL, error))
#define WRAP_SCANDIRAT(name)                                                                \
  WRAP(name, (int f, Path p, void* out, void* keep, void* order), (f, p, out, keep, order), \
       report_look(kWatchListed, f, p, error))
#define WRAP_CREATE(name, parameters, arguments) \
  WRAP(name, parameters, arguments, report_change(kWatchCreated, AT_FDCWD, p, error))
#define WRAP_REMOVE(name) WRAP(name, (Path p), (p), report_change(kWatchRemoved, AT_FDCWD, p, error))

// clang-format off
WRAP_OPEN(open) WRAP_OPEN(open64) WRAP_OPEN(__open) WRAP_OPEN(__open64) WRAP_OPEN(__open_2) WRAP_OPEN(__open64_2)
WRAP_OPENAT(openat) WRAP_OPENAT(openat64) WRAP_OPENAT(__openat_2) WRAP_OPENAT(__openat64_2)
WRAP_CREAT(creat) WRAP_CREAT(creat64)
WRAP_FOPEN(fopen) WRAP_FOPEN(fopen64) WRAP_FREOPEN(freopen) WRAP_FREOPEN(freopen64)

WRAP_STAT(stat, 0) WRAP_STAT(stat64, 0) WRAP_STAT(lstat, AT_SYMLINK_NOFOLLOW) WRAP_STAT(lstat64, AT_SYMLINK_NOFOLLOW)
WRAP_XSTAT(__xstat, 0) WRAP_XSTAT(__xstat64, 0)
WRAP_XSTAT(__lxstat, AT_SYMLINK_NOFOLLOW) WRAP_XSTAT(__lxstat64, AT_SYMLINK_NOFOLLOW)
WRAP_FSTATAT(fstatat) WRAP_FSTATAT(fstatat64) WRAP_FXSTATAT(__fxstatat) WRAP_FXSTATAT(__fxstatat64)
WRAP(statx, (int f, Path p, int flags, unsigned mask, void* out), (f, p, flags, mask, out),
     report_status(f, p, flags, error))
WRAP_ACCESS(access) WRAP_ACCESS(eaccess) WRAP_ACCESS(euidaccess)
WRAP(faccessat, (int f, Path p, int mode, int flags), (f, p, mode, flags), report_look(kWatchTested, f, p, error))

WRAP_READLINK(readlink, AT_FDCWD, (Path p, char* out, size_t size), (p, out, size))
WRAP_READLINK(__readlink_chk, AT_FDCWD, (Path p, char* out, size_t size, size_t room), (p, out, size, room))
WRAP_READLINK(readlinkat, f, (int f, Path p, char* out, size_t size), (f, p, out, size))
WRAP_READLINK(__readlinkat_chk, f, (int f, Path p, char* out, size_t size, size_t room), (f, p, out, size, room))
WRAP_POINTER(realpath, (Path p, char* out), (p, out), report_resolution(p, result, error))
WRAP_POINTER(__realpath_chk, (Path p, char* out, size_t room), (p, out, room), report_resolution(p, result, error))
WRAP_POINTER(canonicalize_file_name, (Path p), (p), report_resolution(p, result, error))

WRAP_POINTER(opendir, (Path p), (p), report_listing(p, result, error))
WRAP_POINTER(fdopendir, (int f), (f), report_look(kWatchListed, f, ".", error))
WRAP_AROUND(ssize_t, -1, getdents64, (int f, void* out, size_t size), (f, out, size), (void)0,
            report_look(kWatchListed, f, ".", error))
WRAP_SCANDIR(scandir) WRAP_SCANDIR(scandir64) WRAP_SCANDIRAT(scandirat) WRAP_SCANDIRAT(scandirat64)
WRAP_AROUND(int, -1, chdir, (Path p), (p), report_entering(p), (void)0)

WRAP_CREATE(mkstemp, (char* p), (p)) WRAP_CREATE(mkstemp64, (char* p), (p))
WRAP_CREATE(mkstemps, (char* p, int suffix), (p, suffix)) WRAP_CREATE(mkstemps64, (char* p, int suffix), (p, suffix))
WRAP_CREATE(mkostemp, (char* p, int flags), (p, flags)) WRAP_CREATE(mkostemp64, (char* p, int flags), (p, flags))
WRAP_CREATE(mkostemps, (char* p, int suffix, int flags), (p, suffix, flags))
WRAP_CREATE(mkostemps64, (char* p, int suffix, int flags), (p, suffix, flags))
WRAP_POINTER(mkdtemp, (char* p), (p), report_change(kWatchCreated, AT_FDCWD, p, error))
WRAP_CREATE(mkdir, (Path p, int mode), (p, mode)) WRAP_CREATE(mkfifo, (Path p, int mode), (p, mode))
WRAP_CREATE(truncate, (Path p, off_t size), (p, size)) WRAP_CREATE(truncate64, (Path p, off_t size), (p, size))
WRAP(mkdirat, (int f, Path p, int mode), (f, p, mode), report_change(kWatchCreated, f, p, error))
WRAP(symlink, (Path text, Path p), (text, p), report_new_link(AT_FDCWD, p, error))
WRAP(symlinkat, (Path text, int f, Path p), (text, f, p), report_new_link(f, p, error))
WRAP(link, (Path p, Path to), (p, to), report_hard_link(AT_FDCWD, p, AT_FDCWD, to, error))
WRAP(linkat, (int f, Path p, int g, Path to, int flags), (f, p, g, to, flags), report_hard_link(f, p, g, to, error))
WRAP(rename, (Path p, Path to), (p, to), report_rename(AT_FDCWD, p, AT_FDCWD, to, error))
WRAP(renameat, (int f, Path p, int g, Path to), (f, p, g, to), report_rename(f, p, g, to, error))
WRAP(renameat2, (int f, Path p, int g, Path to, unsigned flags), (f, p, g, to, flags),
     report_rename(f, p, g, to, error))
WRAP_REMOVE(unlink) WRAP_REMOVE(rmdir) WRAP_REMOVE(remove)
WRAP(unlinkat, (int f, Path p, int flags), (f, p, flags), report_change(kWatchRemoved, f, p, error))
    // clang-format on
