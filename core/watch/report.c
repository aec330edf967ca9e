#include "report.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "loaded.h"

/* The library's own calls go straight to the kernel, past its wrappers and anyone else's. */
static long (*system_call)(long number, ...);

static char record_path[PATH_MAX];
static int record_file = -1;
static struct stat record_status;
static uint32_t process;

static int status_of(int folder, const char* path, struct stat* status) {
  return system_call(SYS_newfstatat, folder, path, status, *path == '\0' ? AT_EMPTY_PATH : 0) == 0;
}

static int open_record(void) {
  return (int)system_call(SYS_openat, AT_FDCWD, record_path, O_WRONLY | O_APPEND | O_CLOEXEC);
}

static void append(const struct iovec* parts, int count) {
  long size = 0;
  for (int i = 0; i < count; ++i) size += (long)parts[i].iov_len;
  /* The tool may have closed the descriptor, or given its number to another file. */
  struct stat status;
  const int is_kept = record_file >= 0 && status_of(record_file, "", &status) &&
                      status.st_ino == record_status.st_ino && status.st_dev == record_status.st_dev;
  const int file = is_kept ? record_file : open_record();
  if (system_call(SYS_writev, file, parts, count) != size)
    system_call(SYS_unlinkat, AT_FDCWD, record_path, 0);
  if (!is_kept && file >= 0) system_call(SYS_close, file);
}

/* The real path of a descriptor or of the working folder, in PATH_MAX bytes. */
static int path_of(int file, char* path) {
  if (file == AT_FDCWD) return system_call(SYS_getcwd, path, PATH_MAX) > 0 && *path == '/';
  char link[32] = "/proc/self/fd/";
  char* end = link + strlen(link);
  for (int rest = file; rest >= 10; rest /= 10) ++end;
  for (int rest = file; *end == '\0'; rest /= 10) *end-- = (char)('0' + rest % 10);
  const long size = system_call(SYS_readlinkat, AT_FDCWD, link, path, PATH_MAX - 1);
  path[size > 0 ? size : 0] = '\0';
  return *path == '/';
}

static void write_event(enum WatchEventKind kind, int folder, const char* path, const char* value,
                        const struct stat* status) {
  static const char kWorkingFolder[] = "/proc/self/cwd/";
  if (*record_path == '\0' || path == NULL) return;
  if (kind >= kWatchRan && strncmp(path, kWorkingFolder, sizeof kWorkingFolder - 1) == 0) {
    folder = AT_FDCWD;
    path += sizeof kWorkingFolder - 1;
  }
  char base[PATH_MAX];
  *base = '\0';
  if (*path != '/' && *path != '\0' && !path_of(folder, base))
    return report_lost_track("works in a folder that has no path");

  struct WatchEvent event = {
      kind, process, {(uint32_t)strlen(base), (uint32_t)strlen(path), (uint32_t)strlen(value)}};
  if (status != NULL) {
    event.mode = status->st_mode;
    event.inode = status->st_ino;
    event.size = status->st_size;
    event.modified = status->st_mtim.tv_sec * 1000000000LL + status->st_mtim.tv_nsec;
  }
  const struct iovec parts[] = {{&event, sizeof event},
                                {base, event.sizes[0]},
                                {(char*)path, event.sizes[1]},
                                {(char*)value, event.sizes[2]}};
  append(parts, sizeof parts / sizeof *parts);
}

void report(enum WatchEventKind kind, int folder, const char* path, const char* value) {
  write_event(kind, folder, path, value, NULL);
}

void report_lost_track(const char* why) {
  report(kWatchLostTrack, AT_FDCWD, "", why);
}

static int is_absence(int error) {
  return error == ENOENT || error == ENOTDIR;
}

void report_look(enum WatchEventKind kind, int folder, const char* path, int error) {
  if (*record_path == '\0' || path == NULL || *path == '\0') return;
  struct stat status;
  if (is_absence(error) || !status_of(folder, path, &status)) return report(kWatchMissed, folder, path, "");
  write_event(kind, folder, path, "", &status);
}

void report_real_path(int folder, const char* path, int opened) {
  char real[PATH_MAX];
  if (*record_path != '\0' && path_of(opened, real)) report(kWatchResolved, folder, path, real);
}

void report_open(int folder, const char* path, int flags, int file, int error) {
  if (*record_path == '\0' || (flags & O_TMPFILE) == O_TMPFILE) return;
  struct stat status;
  if (error != 0 || !status_of(file, "", &status)) return report_look(kWatchExamined, folder, path, error);
  const int access = flags & O_ACCMODE;
  const int starts_empty = (flags & O_TRUNC) != 0 || (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL);
  if (access != O_WRONLY && !starts_empty) write_event(kWatchRead, folder, path, "", &status);
  if (access != O_RDONLY || starts_empty)
    report((flags & O_APPEND) != 0 && !starts_empty ? kWatchAppended : kWatchCreated, folder, path, "");
  /* What is then opened below it is reported under its real path. */
  if (S_ISDIR(status.st_mode)) report_real_path(folder, path, file);
}

void report_entering(const char* path) {
  if (*record_path == '\0') return;
  const int folder = (int)system_call(SYS_openat, AT_FDCWD, path, O_PATH | O_CLOEXEC);
  if (folder < 0 && errno == EFAULT) return;
  report_open(AT_FDCWD, path, O_RDONLY, folder, folder < 0 ? errno : 0);
  if (folder >= 0) system_call(SYS_close, folder);
}

void report_link(int folder, const char* path, int error) {
  if (*record_path == '\0' || path == NULL || *path == '\0') return;
  if (is_absence(error)) return report(kWatchMissed, folder, path, "");
  char text[PATH_MAX];
  const long size = system_call(SYS_readlinkat, folder, path, text, sizeof text - 1);
  text[size > 0 ? size : 0] = '\0';
  report(kWatchReadLink, folder, path, text);
}

int search_folders(const char* folders, const char* name, unsigned mode, char* found) {
  for (const char* next = folders;; ++next) {
    const size_t size = strcspn(next, ":");
    if (size + strlen(name) + 2 > PATH_MAX) return 0;
    memcpy(found, next, size);
    found[size] = '/';
    memcpy(found + size + (size != 0), name, strlen(name) + 1);
    report_look(kWatchTested, AT_FDCWD, found, 0);
    struct stat status;
    if (status_of(AT_FDCWD, found, &status) && S_ISREG(status.st_mode) && (status.st_mode & mode) != 0)
      return 1;
    next += size;
    if (*next == '\0') return 0;
  }
}

/* The loader's own search cannot be seen, so its first part is repeated. */
static void report_library(const char* file) {
  const char* folders = getenv("LD_LIBRARY_PATH");
  char found[PATH_MAX];
  if (folders != NULL && *folders != '\0') search_folders(folders, strrchr(file, '/') + 1, 0444, found);
  report_look(kWatchRead, AT_FDCWD, file, 0);
}

void report_new_libraries(void) {
  /* In a forked child, another thread may have held the loader's lock. */
  if (*record_path != '\0' && (uint32_t)getpid() == process) visit_new_libraries(report_library);
}

static void report_in(const char* record) {
  /* High, so that the tool's own descriptors get the numbers that they would have had. */
  enum { kLowestDescriptor = 500 };
  memcpy(record_path, record, strlen(record) + 1);
  const int file = open_record();
  record_file = (int)system_call(SYS_fcntl, file, F_DUPFD_CLOEXEC, kLowestDescriptor);
  if (file >= 0) system_call(SYS_close, file);
  if (record_file >= 0) status_of(record_file, "", &record_status);
  process = (uint32_t)getpid();

  const char* started_as = (const char*)getauxval(AT_EXECFN); /* NOLINT(performance-no-int-to-ptr) */
  report(kWatchStarted, AT_FDCWD, started_as, "");
  report_look(kWatchRan, AT_FDCWD, started_as, 0);
  /* For a script, the kernel puts its interpreter there. */
  const char* interpreter = program_invocation_name;
  if (started_as != NULL && *interpreter == '/' && strcmp(interpreter, started_as) != 0)
    report_look(kWatchRan, AT_FDCWD, interpreter, 0);
  if (is_go_program()) report_lost_track("makes its own system calls");
  report_new_libraries();
}

/* Another library's constructor may come first, and call a wrapper. */
static void start(void) {
  if (system_call != NULL) return;
  const int errno_before = errno;
  index_libraries();
  system_call = find_next("syscall");
  const char* record = getenv(KILN_WATCH_RECORD);
  if (system_call != NULL && record != NULL && strlen(record) < sizeof record_path) report_in(record);
  errno = errno_before;
}

/* glibc gives a constructor the program's arguments. */
__attribute__((constructor)) static void report_macros(int count, char** arguments) {
  const int errno_before = errno;
  start();
  for (int i = 1; i < count; ++i) {
    const int is_macro = strncmp(arguments[i], "-D", 2) == 0 || strcmp(arguments[i - 1], "-D") == 0;
    if (is_macro && strchr(arguments[i], '/') != NULL) report(kWatchGivenMacro, AT_FDCWD, "", arguments[i]);
  }
  errno = errno_before;
}

__attribute__((destructor)) static void finish(void) {
  report_new_libraries();
}

void* wrapped_function(const char* name) {
  start();
  return find_next(name);
}
