/* Specialization, the operator compiler and binary loading, for C. The conventions are those of kiln/c.h, and
 * the C++ headers say what the fields mean. */
#pragma once

/* NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C. */

#include "kiln/c.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kiln_bytes {
  const void* data;
  size_t size;
} kiln_bytes;

/** Releases a string that a function handed over through a `char**`. */
KILN_API void kiln_text_free(char* text);

/* Specialization: see kiln/specializer.h. */

typedef struct kiln_specializer kiln_specializer;

typedef enum kiln_specialize_code {
  KILN_SPECIALIZE_OK = 0,
  KILN_SPECIALIZE_INVALID_INPUT = 176001,
  KILN_SPECIALIZE_INVALID_OPTION = 176002,
  KILN_SPECIALIZE_COMPILATION = 176003,
  KILN_SPECIALIZE_LINKING = 176004,
  KILN_SPECIALIZE_OUT_OF_MEMORY = 276001,
  KILN_SPECIALIZE_FAILURE = 576000
} kiln_specialize_code;

/** Laid out as the vendor's aclrtcKernelSpecRequest, so it has `reserved` in place of `struct_size`. */
typedef struct kiln_specialize_request {
  const char* resource_id;
  const char* entry;
  uint64_t argument_count;
  const void* const* arguments; /**< NULL where one is not to be a constant. */
  const uint64_t* argument_sizes;
  kiln_strings options;
  kiln_strings super_kernel_options;
  uint8_t reserved[256]; /**< All zero. */
} kiln_specialize_request;

KILN_API kiln_status kiln_specializer_create(const kiln_session* session, const char* soc,
                                             kiln_specializer** specializer, kiln_error** error);
/** `build` may be NULL. */
KILN_API kiln_status kiln_specializer_add_project(const kiln_specializer* specializer,
                                                  const kiln_project* project,
                                                  const kiln_build_request* build, kiln_error** error);
KILN_API kiln_status kiln_specializer_add_manifest(const kiln_specializer* specializer, const char* file,
                                                   kiln_error** error);
/** Returns the vendor's code. The error has the kiln_status. */
KILN_API kiln_specialize_code kiln_specialize(const kiln_specializer* specializer,
                                              const kiln_specialize_request* request, const char* output,
                                              kiln_error** error);
KILN_API void kiln_specializer_free(kiln_specializer* specializer);

/* The operator compiler: see kiln/operator_compiler.h. */

typedef struct kiln_operator_compiler kiln_operator_compiler;
typedef struct kiln_compiled_operator kiln_compiled_operator;
typedef struct kiln_tiling_result kiln_tiling_result;

enum { KILN_MAX_RANK = 8 };
typedef enum kiln_engine { KILN_ENGINE_ANY, KILN_ENGINE_CORE, KILN_ENGINE_VECTOR } kiln_engine;
typedef enum kiln_plan_format { KILN_PLAN_JSON, KILN_PLAN_DOT } kiln_plan_format;

/** The dtype of a list of tensors, whose `data` point to `size` further kiln_tensors. */
#define KILN_TENSOR_LIST "list"

typedef struct kiln_tensor {
  const char* dtype;
  const char* format;
  size_t rank;
  int64_t shape[KILN_MAX_RANK];
  void* data;
  size_t on_host;
  size_t size;
  uint64_t reserved[4]; /**< All zero. An item of an array has this in place of `struct_size`. */
} kiln_tensor;

typedef struct kiln_operator {
  size_t struct_size;
  const char* type;
  const kiln_tensor* inputs;
  size_t input_count;
  kiln_tensor* outputs;
  size_t output_count;
  /** A name that is repeated makes a list, and a NULL value an empty one. */
  kiln_pairs attributes;
  const char* name;
  const char* path;
  size_t engine; /**< A kiln_engine. */
  size_t generalize;
  size_t refresh_shapes;
  const uint64_t* tiling_key;
  kiln_bytes tiling_data;
  size_t blocks;
  void* workspace;
  const kiln_cancellation* cancellation;
} kiln_operator;

typedef struct kiln_tiling {
  size_t struct_size;
  uint64_t key;
  kiln_bytes data;
  size_t blocks;
  size_t workspace_size;
  kiln_pairs launch_attributes;
  const char* binary_key;
} kiln_tiling;

/** Sets the shapes in `op->outputs` that are not known, and calls one of the next two functions. */
typedef void (*kiln_tiling_function)(const kiln_operator* op, kiln_tiling_result* result, void* context);
/** Copies `tiling` and all that it points to. If that is not sound, the operator's call fails. */
KILN_API void kiln_tiling_result_set(kiln_tiling_result* result, const kiln_tiling* tiling);
KILN_API void kiln_tiling_result_fail(kiln_tiling_result* result, const char* message);
/** These two are for a result of kiln_operator_tile. */
KILN_API const kiln_tiling* kiln_tiling_result_get(const kiln_tiling_result* result);
KILN_API void kiln_tiling_result_free(kiln_tiling_result* result);

KILN_API kiln_status kiln_operator_compiler_create(const kiln_session* session, const char* soc,
                                                   kiln_operator_compiler** compiler, kiln_error** error);
KILN_API kiln_status kiln_operator_compiler_add_project(const kiln_operator_compiler* compiler,
                                                        const kiln_project* project, kiln_error** error);
KILN_API kiln_status kiln_operator_compiler_add_prebuilt(const kiln_operator_compiler* compiler,
                                                         const char* folder, kiln_error** error);
/** A NULL `function` removes the type's. `context` must outlive the compiler's use of it. */
KILN_API kiln_status kiln_operator_compiler_add_tiling(const kiln_operator_compiler* compiler,
                                                       const char* type, kiln_tiling_function function,
                                                       void* context, kiln_error** error);
KILN_API kiln_status kiln_operator_compiler_set_option(const kiln_operator_compiler* compiler,
                                                       const char* name, const char* value,
                                                       kiln_error** error);
KILN_API kiln_status kiln_operator_compiler_get_option(const kiln_operator_compiler* compiler,
                                                       const char* name, char** value, kiln_error** error);
KILN_API kiln_status kiln_operator_tile(const kiln_operator_compiler* compiler, const kiln_operator* op,
                                        kiln_tiling_result** result, kiln_error** error);
/** Succeeds with NULL in `*compiled` if every output is empty. */
KILN_API kiln_status kiln_operator_compile(const kiln_operator_compiler* compiler, const kiln_operator* op,
                                           kiln_compiled_operator** compiled, kiln_error** error);
KILN_API kiln_status kiln_operator_execute(const kiln_operator_compiler* compiler, const kiln_operator* op,
                                           void* stream, kiln_error** error);
KILN_API kiln_status kiln_operator_dump_plan(const kiln_operator_compiler* compiler, const kiln_operator* op,
                                             kiln_plan_format format, char** text, kiln_error** error);
KILN_API kiln_status kiln_operator_compiler_refresh(const kiln_operator_compiler* compiler,
                                                    kiln_error** error);
KILN_API void kiln_operator_compiler_free(kiln_operator_compiler* compiler);

KILN_API kiln_bytes kiln_compiled_operator_binary(const kiln_compiled_operator* compiled);
KILN_API const char* kiln_compiled_operator_entry(const kiln_compiled_operator* compiled);
KILN_API const char* kiln_compiled_operator_prebuilt(const kiln_compiled_operator* compiled);
KILN_API int kiln_compiled_operator_static_shape(const kiln_compiled_operator* compiled);
KILN_API void kiln_compiled_operator_free(kiln_compiled_operator* compiled);

/* Binary loading: see kiln/binary_registry.h. */

typedef struct kiln_registry kiln_registry;
typedef struct kiln_binary kiln_binary;
typedef struct kiln_binary_function kiln_binary_function;

typedef enum kiln_binary_kind {
  KILN_BINARY_KERNEL,
  KILN_BINARY_CUBE_KERNEL,
  KILN_BINARY_VECTOR_KERNEL,
  KILN_BINARY_CPU_BUILTIN,
  KILN_BINARY_CPU_CUSTOM
} kiln_binary_kind;

typedef struct kiln_binary_source {
  size_t struct_size;
  const char* name;
  const char* file;
  kiln_bytes bytes;
  size_t kind; /**< A kiln_binary_kind. */
} kiln_binary_source;

typedef enum kiln_argument_kind {
  KILN_ARGUMENT_WORD,
  KILN_ARGUMENT_HOST_INPUT,
  KILN_ARGUMENT_HOST_OUTPUT,
  KILN_ARGUMENT_SYNC_ADDRESS
} kiln_argument_kind;

typedef struct kiln_argument {
  size_t kind; /**< A kiln_argument_kind. */
  uint64_t word;
  void* host;
  size_t size;          /**< Of the host memory, or of a word that is narrow. */
  uint64_t reserved[2]; /**< All zero. */
} kiln_argument;

/** Sets `*bytes` if it has the binary. They must stay valid until the load returns. */
typedef void (*kiln_provider)(const char* name, kiln_bytes* bytes, void* context);

/** `provider` may be NULL. */
KILN_API kiln_status kiln_registry_create(const kiln_session* session, const char* soc,
                                          kiln_provider provider, void* context, kiln_registry** registry,
                                          kiln_error** error);
KILN_API kiln_status kiln_registry_has_handles(const kiln_registry* registry, int* answer,
                                               kiln_error** error);
KILN_API kiln_status kiln_registry_load(const kiln_registry* registry, const kiln_binary_source* source,
                                        kiln_binary** binary, kiln_error** error);
/** A NULL `name` stands for every binary of every context. */
KILN_API kiln_status kiln_registry_unload(const kiln_registry* registry, const char* name,
                                          kiln_error** error);
KILN_API void kiln_registry_free(kiln_registry* registry);

KILN_API const char* kiln_binary_name(const kiln_binary* binary);
KILN_API void* kiln_binary_handle(const kiln_binary* binary);
/** `op_type` may be NULL. */
KILN_API kiln_status kiln_binary_find(const kiln_binary* binary, const char* name, const char* op_type,
                                      kiln_binary_function** function, kiln_error** error);
KILN_API void kiln_binary_free(kiln_binary* binary);

KILN_API void* kiln_binary_function_handle(const kiln_binary_function* function);
KILN_API kiln_status kiln_launch(const kiln_binary_function* function, const kiln_argument* arguments,
                                 size_t count, uint32_t blocks, void* stream, kiln_error** error);
KILN_API void kiln_binary_function_free(kiln_binary_function* function);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*, readability-identifier-naming) */
