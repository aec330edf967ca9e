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

/** The release of the library that is loaded, such as "0.1.0". */
KILN_API const char* kiln_version(void);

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

/** As kiln::Event. One that a sink is given lives only during the call. */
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
  /** In place of `on_event`, for a language that kiln's threads must not call into: events wait for
   * kiln_session_next_event. */
  size_t queue_events;
} kiln_session_options;

typedef struct kiln_session kiln_session;

/** `options` may be NULL. What is made from a session may outlive it. */
KILN_API kiln_status kiln_session_create(const kiln_session_options* options, kiln_session** session,
                                         kiln_error** error);
/** Takes the oldest event from the queue. NULL if there is none. */
KILN_API kiln_event* kiln_session_next_event(const kiln_session* session);
KILN_API void kiln_event_free(kiln_event* event);
KILN_API void kiln_session_free(kiln_session* session);

/* Builds: see kiln/project.h and kiln/session.h for what the fields mean. */

typedef struct kiln_project kiln_project;
typedef struct kiln_cancellation kiln_cancellation;
typedef struct kiln_report kiln_report;
typedef struct kiln_plan kiln_plan;

typedef struct kiln_kernel_spec {
  size_t struct_size;
  const char* name;
  const char* source;
  const char* entry;
  const char* toolchain;
  kiln_pairs defines;
  kiln_strings include_dirs;
  kiln_strings options;
  /** Other keys of kiln.yaml whose values are no maps. A name that is repeated makes a list. */
  kiln_pairs settings;
} kiln_kernel_spec;

typedef struct kiln_build_request {
  size_t struct_size;
  kiln_strings socs;
  kiln_strings kernels;
  const char* toolchain;
  const char* output_dir;
  const char* layout;
  const kiln_cancellation* cancellation;
  kiln_event_sink on_event;
  void* context;
  size_t keep_going;
} kiln_build_request;

KILN_API kiln_status kiln_project_create(const char* folder, kiln_project** project, kiln_error** error);
KILN_API kiln_status kiln_project_load(const char* path, kiln_project** project, kiln_error** error);
/** The one function that changes a handle: no other thread may be using the project. */
KILN_API kiln_status kiln_project_add(kiln_project* project, const kiln_kernel_spec* kernel,
                                      kiln_error** error);
KILN_API void kiln_project_free(kiln_project* project);

KILN_API kiln_status kiln_cancellation_create(kiln_cancellation** cancellation, kiln_error** error);
/** Safe in a signal handler. */
KILN_API void kiln_cancellation_request(const kiln_cancellation* cancellation);
KILN_API void kiln_cancellation_free(kiln_cancellation* cancellation);

/** Fails with the build's first failure. A build that began has a report even then. `request` and `report`
 * may be NULL. */
KILN_API kiln_status kiln_session_build(const kiln_session* session, const kiln_project* project,
                                        const kiln_build_request* request, kiln_report** report,
                                        kiln_error** error);
/** Each of these gives NULL past the last item. */
KILN_API const char* kiln_report_file(const kiln_report* report, size_t index);
KILN_API const char* kiln_report_notice(const kiln_report* report, size_t index);
KILN_API const kiln_error* kiln_report_failure(const kiln_report* report, size_t index);
KILN_API size_t kiln_report_jobs_run(const kiln_report* report);
KILN_API size_t kiln_report_jobs_cached(const kiln_report* report);
/** All of it, as `kiln build --report` writes it. */
KILN_API const char* kiln_report_json(const kiln_report* report);
KILN_API void kiln_report_free(kiln_report* report);

KILN_API kiln_status kiln_session_plan(const kiln_session* session, const kiln_project* project,
                                       const kiln_build_request* request, kiln_plan** plan,
                                       kiln_error** error);
/** Quoted for a shell, to be run in the project's folder. NULL past the last. */
KILN_API const char* kiln_plan_command(const kiln_plan* plan, size_t index);
/** All of it, as `kiln plan --json` prints it. */
KILN_API const char* kiln_plan_json(const kiln_plan* plan);
KILN_API void kiln_plan_free(kiln_plan* plan);

/* The JIT: see kiln/jit.h. */

typedef struct kiln_jit kiln_jit;
typedef struct kiln_prepared_request kiln_prepared_request;
typedef struct kiln_kernel kiln_kernel;

typedef enum kiln_kernel_type {
  KILN_KERNEL_CUBE,
  KILN_KERNEL_VECTOR,
  KILN_KERNEL_MIX_1_0,
  KILN_KERNEL_MIX_0_1,
  KILN_KERNEL_MIX_1_1,
  KILN_KERNEL_MIX_1_2
} kiln_kernel_type;

typedef struct kiln_jit_options {
  size_t struct_size;
  const char* folder;
  size_t capacity;
  kiln_strings bundles;
  size_t time_limit_seconds;
} kiln_jit_options;

typedef struct kiln_jit_request {
  size_t struct_size;
  const char* source;
  const char* source_text;
  const char* soc;
  const char* entry;
  kiln_pairs defines;
  kiln_strings include_dirs;
  kiln_strings options;
  size_t kernel_type; /**< A kiln_kernel_type. */
  const char* preset;
  const char* toolchain;
  kiln_strings exports;
  kiln_strings libraries;
} kiln_jit_request;

/** `session` and `options` may be NULL. */
KILN_API kiln_status kiln_jit_create(const kiln_session* session, const kiln_jit_options* options,
                                     kiln_jit** jit, kiln_error** error);
KILN_API kiln_status kiln_jit_get(const kiln_jit* jit, const kiln_jit_request* request, kiln_kernel** kernel,
                                  kiln_error** error);
KILN_API kiln_status kiln_jit_get_prepared(const kiln_jit* jit, const kiln_prepared_request* request,
                                           kiln_kernel** kernel, kiln_error** error);
/** Starts on a request and returns at once. A later get joins that work, or meets its error again. */
KILN_API kiln_status kiln_jit_prefetch(const kiln_jit* jit, const kiln_jit_request* request,
                                       kiln_error** error);
KILN_API kiln_status kiln_jit_warm_up(const kiln_jit* jit, const kiln_jit_request* const* requests,
                                      size_t count, kiln_error** error);
KILN_API void kiln_jit_refresh(const kiln_jit* jit);
KILN_API void kiln_jit_free(kiln_jit* jit);

KILN_API kiln_status kiln_prepared_request_create(const kiln_jit_request* request,
                                                  kiln_prepared_request** prepared, kiln_error** error);
KILN_API void kiln_prepared_request_free(kiln_prepared_request* prepared);

/** Cast it to its own type to call it. It stays valid until the kernel is freed. */
typedef void (*kiln_function)(void);
KILN_API kiln_function kiln_kernel_function(const kiln_kernel* kernel);
KILN_API void kiln_kernel_free(kiln_kernel* kernel);

/* Modules, and requests that are worked on in the background: as kiln::Module and kiln::PendingModule. */

typedef struct kiln_module kiln_module;
typedef struct kiln_pending kiln_pending;

typedef enum kiln_goal { KILN_GOAL_LOAD, KILN_GOAL_COMPILE } kiln_goal;

/** `cancellation` may be NULL. */
KILN_API kiln_status kiln_jit_get_module(const kiln_jit* jit, const kiln_prepared_request* request,
                                         kiln_goal goal, const kiln_cancellation* cancellation,
                                         kiln_module** module, kiln_error** error);
KILN_API kiln_status kiln_jit_submit(const kiln_jit* jit, const kiln_prepared_request* request,
                                     kiln_goal goal, kiln_pending** pending, kiln_error** error);
KILN_API kiln_status kiln_jit_export(const kiln_jit* jit, const char* file,
                                     const kiln_prepared_request* const* requests, size_t count,
                                     kiln_error** error);

/** The address stays valid until the module is freed. */
KILN_API kiln_status kiln_module_symbol(const kiln_module* module, const char* name, kiln_function* address,
                                        kiln_error** error);
KILN_API const void* kiln_module_bytes(const kiln_module* module, size_t* size);
KILN_API kiln_status kiln_module_path(const kiln_module* module, const char** path, kiln_error** error);
/** Its commands, quoted for a shell and joined by " && ". */
KILN_API const char* kiln_module_command(const kiln_module* module);
KILN_API int kiln_module_cached(const kiln_module* module);
KILN_API void kiln_module_free(kiln_module* module);

/** Returns whether it is ready. From then on it goes before the requests that nobody waits for. */
KILN_API int kiln_pending_wait(const kiln_pending* pending, size_t milliseconds);
/** The index of the first that is ready, or `count` if none became so. It changes no priority. */
KILN_API size_t kiln_pending_wait_any(const kiln_pending* const* batch, size_t count, size_t milliseconds);
/** Waits until it is ready. */
KILN_API kiln_status kiln_pending_get(const kiln_pending* pending, kiln_module** module, kiln_error** error);
/** Safe in a signal handler. */
KILN_API void kiln_pending_cancel(const kiln_pending* pending);
/** The work goes on. */
KILN_API void kiln_pending_free(kiln_pending* pending);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*, readability-identifier-naming) */
