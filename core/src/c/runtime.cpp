#include <algorithm>
#include <cstring>
#include <limits>

#include "c/build.h"
#include "kiln/binary_registry.h"
#include "kiln/c_runtime.h"
#include "kiln/operator_compiler.h"
#include "ops/specialize/validation.h"

struct kiln_specializer {
  kiln::Specializer specializer;
};

struct kiln_operator_compiler {
  kiln::OperatorCompiler compiler;
};

struct kiln_compiled_operator {
  kiln::CompiledOperator compiled;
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
static_assert(static_cast<int>(OperatorEngine::vector) == KILN_ENGINE_VECTOR);

template <typename Enum>
Enum enum_of(std::size_t number, Enum last, const char* name) {
  if (number > static_cast<std::size_t>(last))
    throw Error(ErrorKind::configuration, std::to_string(number) + " is no " + name);
  return static_cast<Enum>(number);
}

template <typename T>
bool sets_reserved(const T& given) {
  return std::any_of(std::begin(given.reserved), std::end(given.reserved),
                     [](auto part) { return part != 0; });
}

template <typename T>
std::vector<T> array_of(const T* items, std::size_t count, const char* name) {
  if (count == 0) return {};
  std::vector<T> copy(&required(items, name), items + count);
  if (std::any_of(copy.begin(), copy.end(), sets_reserved<T>))
    throw Error(ErrorKind::configuration, std::string("'reserved' must be all zero in ") + name);
  return copy;
}

std::string bytes_of(const kiln_bytes& bytes) {
  if (bytes.size == 0) return {};
  return {&required(static_cast<const char*>(bytes.data), "data whose size is not 0"), bytes.size};
}

template <typename Make>
void hand_over(char** result, Make make) {
  required(result, "the place for the result") = nullptr;
  const std::string text = make();
  *result = new char[text.size() + 1];
  std::memcpy(*result, text.c_str(), text.size() + 1);
}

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

std::vector<Tensor> tensors_of(const kiln_tensor* items, std::size_t count) {
  std::vector<Tensor> tensors;
  for (const kiln_tensor& given : array_of(items, count, "a list of tensors")) {
    if (given.rank > KILN_MAX_RANK) throw Error(ErrorKind::configuration, "a rank is past KILN_MAX_RANK");
    tensors.push_back({text_of(given.dtype),
                       {given.shape, given.shape + given.rank},
                       given.data,
                       text_of(given.format, Tensor().format.c_str()),
                       given.on_host != 0,
                       given.size});
  }
  return tensors;
}

Operator operator_of(const kiln_operator* pointer) {
  const kiln_operator given = versioned(&required(pointer, "op"));
  Operator op{text_of(given.type), tensors_of(given.inputs, given.input_count),
              tensors_of(given.outputs, given.output_count)};
  std::map<std::string, std::vector<Value>> lists;
  for (const kiln_pair& pair : items_of(given.attributes)) {
    std::vector<Value>& list = lists[&required(pair.name, "the name of an attribute")];
    if (pair.value != nullptr) list.emplace_back(pair.value);
  }
  for (const auto& [name, list] : lists) op.attributes[name] = list.size() == 1 ? list[0] : Value::list(list);
  op.name = text_of(given.name);
  op.path = text_of(given.path);
  op.engine = enum_of(given.engine, OperatorEngine::vector, "kiln_engine");
  op.generalize = given.generalize != 0;
  op.refresh_shapes = given.refresh_shapes != 0;
  if (given.tiling_key != nullptr) op.tiling_key = *given.tiling_key;
  op.tiling_data = bytes_of(given.tiling_data);
  if (given.blocks > std::numeric_limits<std::uint32_t>::max())
    throw Error(ErrorKind::configuration, "the number of blocks must fit in 32 bits");
  op.blocks = std::max<std::uint32_t>(1, static_cast<std::uint32_t>(given.blocks));
  op.workspace = given.workspace;
  if (given.cancellation != nullptr) op.cancellation = given.cancellation->cancellation;
  return op;
}

const Session& session_of(const kiln_session* session) {
  return required(session, "session").session;
}

const OperatorCompiler& compiler_of(const kiln_operator_compiler* compiler) {
  return required(compiler, "compiler").compiler;
}

}  // namespace

void kiln_text_free(char* text) {
  delete[] text;
}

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

kiln_status kiln_operator_compiler_create(const kiln_session* session, const char* soc,
                                          kiln_operator_compiler** compiler, kiln_error** error) {
  return guarded(error, [&] {
    create(compiler, [&] { return kiln_operator_compiler{{session_of(session), &required(soc, "soc")}}; });
  });
}

kiln_status kiln_operator_compiler_add_project(const kiln_operator_compiler* compiler,
                                               const kiln_project* project, kiln_error** error) {
  return guarded(error, [&] { compiler_of(compiler).add_project(required(project, "project").project); });
}

kiln_status kiln_operator_compiler_add_prebuilt(const kiln_operator_compiler* compiler, const char* folder,
                                                kiln_error** error) {
  return guarded(error, [&] { compiler_of(compiler).add_prebuilt(&required(folder, "folder")); });
}

kiln_status kiln_operator_compiler_set_option(const kiln_operator_compiler* compiler, const char* name,
                                              const char* value, kiln_error** error) {
  return guarded(error, [&] { compiler_of(compiler).set_option(&required(name, "name"), text_of(value)); });
}

kiln_status kiln_operator_compiler_get_option(const kiln_operator_compiler* compiler, const char* name,
                                              char** value, kiln_error** error) {
  return guarded(error, [&] {
    hand_over(value, [&] { return compiler_of(compiler).option(&required(name, "name")); });
  });
}

kiln_status kiln_operator_compile(const kiln_operator_compiler* compiler, const kiln_operator* op,
                                  kiln_compiled_operator** compiled, kiln_error** error) {
  return guarded(error, [&] {
    required(compiled, "the place for the result") = nullptr;
    if (std::optional<CompiledOperator> result = compiler_of(compiler).compile(operator_of(op)))
      *compiled = new kiln_compiled_operator{std::move(*result)};
  });
}

kiln_status kiln_operator_execute(const kiln_operator_compiler* compiler, const kiln_operator* op,
                                  void* stream, kiln_error** error) {
  return guarded(error, [&] {
    Operator own = operator_of(op);
    compiler_of(compiler).execute(own, stream);
    for (std::size_t i = 0; own.refresh_shapes && i < own.outputs.size(); ++i) {
      const std::vector<std::int64_t>& shape = own.outputs[i].shape;
      op->outputs[i].rank = shape.size();
      std::copy(shape.begin(), shape.end(), op->outputs[i].shape);
    }
  });
}

kiln_status kiln_operator_dump_plan(const kiln_operator_compiler* compiler, const kiln_operator* op,
                                    kiln_plan_format format, char** text, kiln_error** error) {
  return guarded(error, [&] {
    hand_over(text, [&] {
      return compiler_of(compiler).dump_plan(operator_of(op),
                                             enum_of(format, PlanFormat::dot, "kiln_plan_format"));
    });
  });
}

kiln_status kiln_operator_compiler_refresh(const kiln_operator_compiler* compiler, kiln_error** error) {
  return guarded(error, [&] { compiler_of(compiler).refresh(); });
}

void kiln_operator_compiler_free(kiln_operator_compiler* compiler) {
  delete compiler;
}

kiln_bytes kiln_compiled_operator_binary(const kiln_compiled_operator* compiled) {
  if (compiled == nullptr) return {};
  return {compiled->compiled.binary.data(), compiled->compiled.binary.size()};
}

const char* kiln_compiled_operator_entry(const kiln_compiled_operator* compiled) {
  return compiled != nullptr ? compiled->compiled.entry.c_str() : "";
}

const char* kiln_compiled_operator_prebuilt(const kiln_compiled_operator* compiled) {
  return compiled != nullptr ? compiled->compiled.prebuilt.c_str() : "";
}

int kiln_compiled_operator_static_shape(const kiln_compiled_operator* compiled) {
  return compiled != nullptr && compiled->compiled.static_shape ? 1 : 0;
}

void kiln_compiled_operator_free(kiln_compiled_operator* compiled) {
  delete compiled;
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
