#include <algorithm>
#include <cstring>

#include "c/build.h"
#include "c/runtime.h"
#include "kiln/binary_registry.h"
#include "kiln/c_runtime.h"
#include "ops/specialize/validation.h"

struct kiln_specializer {
  kiln::Specializer specializer;
};

struct kiln_registry {
  kiln::BinaryRegistry registry;
};

struct kiln_binary {
  kiln::LoadedBinary binary;
};

struct kiln_binary_function {
  kiln::KernelFunction function;
};

using namespace kiln;
using namespace kiln::c;

namespace {

static_assert(sizeof(void*) != 8 || sizeof(kiln_specialize_request) == 328);
static_assert(static_cast<int>(BinaryKind::cpu_custom) == KILN_BINARY_CPU_CUSTOM);
static_assert(static_cast<int>(Argument::Kind::sync_address) == KILN_ARGUMENT_SYNC_ADDRESS);

/// Copies just enough of a text for validation to refuse one that is too long. Null reads as empty.
std::string bounded(const char* text) {
  return text == nullptr ? "" : std::string(text, ::strnlen(text, kLongestText + 1));
}

std::vector<std::string> options_of(const kiln_strings& list) {
  if (list.count != 0 && list.items == nullptr)
    refuse(SpecializeError::invalid_input, "a list of options is NULL, but its count is not 0");
  std::vector<std::string> options;
  std::size_t size = 0;
  for (std::size_t i = 0; i < list.count && size <= kMostText; ++i)
    size += options.emplace_back(bounded(list.items[i])).size();
  return options;
}

SpecializeRequest specialize_request_of(const kiln_specialize_request* given) {
  constexpr auto kInvalid = SpecializeError::invalid_input;
  if (given == nullptr) refuse(kInvalid, "the request must not be NULL");
  if (sets_reserved(*given)) refuse(kInvalid, "the reserved bytes must all be zero");
  check_counts(given->argument_count, given->options.count, given->super_kernel_options.count);
  if (given->argument_count != 0 && (given->arguments == nullptr || given->argument_sizes == nullptr))
    refuse(kInvalid, "the arguments or their sizes are NULL, but their count is not 0");
  SpecializeRequest request{bounded(given->resource_id), bounded(given->entry)};
  for (std::size_t i = 0; i < given->argument_count; ++i) {
    const std::size_t size = given->arguments[i] == nullptr ? 0 : given->argument_sizes[i];
    if (given->arguments[i] != nullptr && (size == 0 || size > kLongestText))
      refuse(kInvalid, "argument " + std::to_string(i) + " must have from 1 byte to 1 MiB");
    request.arguments.push_back(bytes_of({given->arguments[i], size}));
  }
  request.options = options_of(given->options);
  request.super_kernel_options = options_of(given->super_kernel_options);
  return request;
}

}  // namespace

kiln_status kiln_specializer_create(const kiln_session* session, const char* soc,
                                    kiln_specializer** specializer, kiln_error** error) {
  return guarded(error, [&] {
    create(specializer, [&] { return kiln_specializer{{session_of(session), &required(soc, "soc")}}; });
  });
}

kiln_status kiln_specializer_add_project(const kiln_specializer* specializer, const kiln_project* project,
                                         const kiln_build_request* build, kiln_error** error) {
  return guarded(error, [&] {
    required(specializer, "specializer")
        .specializer.add_project(required(project, "project").project, request_of(build));
  });
}

kiln_status kiln_specializer_add_manifest(const kiln_specializer* specializer, const char* file,
                                          kiln_error** error) {
  return guarded(
      error, [&] { required(specializer, "specializer").specializer.add_manifest(&required(file, "file")); });
}

kiln_specialize_code kiln_specialize(const kiln_specializer* specializer,
                                     const kiln_specialize_request* request, const char* output,
                                     kiln_error** error) {
  int code = KILN_SPECIALIZE_FAILURE;
  guarded(error, [&] {
    try {
      if (specializer == nullptr) refuse(SpecializeError::invalid_input, "the specializer must not be NULL");
      specializer->specializer.specialize(specialize_request_of(request), bounded(output));
      code = KILN_SPECIALIZE_OK;
    } catch (const SpecializeError& failure) {
      code = failure.code();
      throw;
    } catch (const std::bad_alloc&) {
      code = KILN_SPECIALIZE_OUT_OF_MEMORY;
      throw;
    }
  });
  return static_cast<kiln_specialize_code>(code);
}

void kiln_specializer_free(kiln_specializer* specializer) {
  delete specializer;
}

kiln_status kiln_registry_create(const kiln_session* session, const char* soc, kiln_provider provider,
                                 void* context, kiln_registry** registry, kiln_error** error) {
  return guarded(error, [&] {
    const auto provide = [provider, context](const std::string& name) {
      kiln_bytes bytes{};
      provider(name.c_str(), &bytes, context);
      return std::optional(bytes_of(bytes));
    };
    create(registry, [&] {
      return kiln_registry{{session_of(session), &required(soc, "soc"),
                            provider != nullptr ? provide : BinaryRegistry::Provider()}};
    });
  });
}

kiln_status kiln_registry_has_handles(const kiln_registry* registry, int* answer, kiln_error** error) {
  return guarded(error, [&] {
    required(answer, "answer") = required(registry, "registry").registry.has_handles() ? 1 : 0;
  });
}

kiln_status kiln_registry_load(const kiln_registry* registry, const kiln_binary_source* source,
                               kiln_binary** binary, kiln_error** error) {
  return guarded(error, [&] {
    create(binary, [&] {
      const kiln_binary_source given = versioned(source);
      return kiln_binary{
          required(registry, "registry")
              .registry.load({text_of(given.name), text_of(given.file), bytes_of(given.bytes),
                              enum_of(given.kind, BinaryKind::cpu_custom, "kiln_binary_kind")})};
    });
  });
}

kiln_status kiln_registry_unload(const kiln_registry* registry, const char* name, kiln_error** error) {
  return guarded(error, [&] {
    const BinaryRegistry& own = required(registry, "registry").registry;
    name != nullptr ? own.unload(name) : own.unload_all();
  });
}

void kiln_registry_free(kiln_registry* registry) {
  delete registry;
}

const char* kiln_binary_name(const kiln_binary* binary) {
  return binary != nullptr ? binary->binary.name().c_str() : "";
}

void* kiln_binary_handle(const kiln_binary* binary) {
  return binary != nullptr ? binary->binary.handle() : nullptr;
}

kiln_status kiln_binary_find(const kiln_binary* binary, const char* name, const char* op_type,
                             kiln_binary_function** function, kiln_error** error) {
  return guarded(error, [&] {
    create(function, [&] {
      return kiln_binary_function{
          required(binary, "binary").binary.function(&required(name, "name"), text_of(op_type))};
    });
  });
}

void kiln_binary_free(kiln_binary* binary) {
  delete binary;
}

void* kiln_binary_function_handle(const kiln_binary_function* function) {
  return function != nullptr ? function->function.handle() : nullptr;
}

kiln_status kiln_launch(const kiln_binary_function* function, const kiln_argument* arguments, size_t count,
                        uint32_t blocks, void* stream, kiln_error** error) {
  return guarded(error, [&] {
    std::vector<Argument> own;
    for (const kiln_argument& given : array_of(arguments, count, "arguments"))
      own.push_back({enum_of(given.kind, Argument::Kind::sync_address, "kiln_argument_kind"), given.word,
                     given.host, given.size});
    required(function, "function").function.launch(own, blocks, stream);
  });
}

void kiln_binary_function_free(kiln_binary_function* function) {
  delete function;
}
