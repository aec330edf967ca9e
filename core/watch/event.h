#pragma once

#include <stdint.h>

/* What the preloaded library appends to a job's record, and core/src/watch reads. Both come from one build,
 * and no record outlives its job, so this is no stored format. */

/* Names the record's file, which must exist. A process that cannot write to it removes it. */
#define KILN_WATCH_RECORD "KILN_WATCH_RECORD"

enum WatchEventKind {
  kWatchStarted,     /* A program reports in. The path is as it was given to exec. */
  kWatchWillStart,   /* The path is about to be run, and so must report in... */
  kWatchDidNotStart, /* ...unless this follows. */
  kWatchLostTrack,   /* The value says what the process does that cannot be seen. */
  kWatchRan,         /* The path is a program, which may find other files through its real path. */
  kWatchRead,        /* It was opened for reading, or loaded. */
  kWatchExamined,    /* Its size and times were asked for. */
  kWatchTested,      /* Only whether it is there. */
  kWatchMissed,      /* It was not there. */
  kWatchListed,      /* It is a folder whose entries were read. */
  kWatchReadLink,    /* The value is the link's text, or empty if it is no link. */
  kWatchResolved,    /* The value is its real path. */
  kWatchCreated,     /* Or written to. */
  kWatchAppended,
  kWatchRemoved,
  kWatchReadCalendar, /* It turned a time into a date. */
  kWatchGivenMacro    /* The value is one of its arguments: a -D that may hold a path. */
};

/* Three texts follow, with no NULs: the folder that a relative path starts from, the path and the value. */
struct WatchEvent {
  uint32_t kind;
  uint32_t process;
  uint32_t sizes[3];
  /* Of the file that the path led to at that moment; all 0 if it was not asked. */
  uint32_t mode;
  uint64_t inode;
  int64_t size;
  int64_t modified; /* Nanoseconds. */
};
