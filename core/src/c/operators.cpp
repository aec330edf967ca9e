#include <cstring>
#include <limits>
#include <list>

#include "c/build.h"
#include "c/runtime.h"
#include "ops/operator/tensors.h"

struct kiln_operator_compiler {
  kiln::OperatorCompiler compiler;
};

struct kiln_compiled_operator {
  kiln::CompiledOperator compiled;
};

struct kiln_tiling_result {
  /// Points `view` into `tiling`, once this has its final place.
  void make_view() {
    for (const kiln::Value& field : tiling.launch_attributes.fields())
      attributes.push_back({field.key().c_str(), field.text().c_str()});
    view = {sizeof view,
            tiling.key,
            {tiling.data.data(), tiling.data.size()},
            tiling.blocks,
            tiling.workspace_size,
            {attributes.data(), attributes.size()},
            tiling.binary_key.c_str()};
  }

  kiln::Tiling tiling;
  std::optional<std::string> failure;
  std::vector<kiln_pair> attributes;
  kiln_tiling view{};
};

using namespace kiln;
using namespace kiln::c;

namespace {

static_assert(static_cast<int>(OperatorEngine::vector) == KILN_ENGINE_VECTOR);

template <typename Make>
void hand_over(char** result, Make make) {
  required(result, "the place for the result") = nullptr;
  const std::string text = make();
  *result = new char[text.size() + 1];
  std::memcpy(*result, text.c_str(), text.size() + 1);
}

std::uint32_t blocks_of(std::size_t given) {
  if (given > std::numeric_limits<std::uint32_t>::max())
    throw Error(ErrorKind::configuration, "the number of blocks must fit in 32 bits");
  return std::max<std::uint32_t>(1, static_cast<std::uint32_t>(given));
}

std::vector<std::int64_t> shape_of(const kiln_tensor& given) {
  if (given.rank > KILN_MAX_RANK) throw Error(ErrorKind::configuration, "a rank is past KILN_MAX_RANK");
  return {given.shape, given.shape + given.rank};
}

std::vector<Tensor> read_tensors(const kiln_tensor* items, std::size_t count) {
  std::vector<Tensor> tensors;
  for (const kiln_tensor& given : array_of(items, count, "a list of tensors")) {
    tensors.push_back({text_of(given.dtype), shape_of(given), given.data,
                       text_of(given.format, Tensor().format.c_str()), given.on_host != 0, given.size});
  }
  return tensors;
}

/// The result points into `lists`.
std::vector<Tensor> read_operands(const kiln_tensor* items, std::size_t count,
                                  std::list<std::vector<Tensor>>& lists) {
  std::vector<Tensor> operands = read_tensors(items, count);
  for (Tensor& operand : operands) {
    if (!operand.is_list()) continue;
    operand = Tensor::list(
        lists.emplace_back(read_tensors(static_cast<const kiln_tensor*>(operand.data), operand.size)));
  }
  return operands;
}

/// Calls `visit` with each tensor of `operands` and its counterpart in `plain`.
template <typename Visit>
void for_each_pair(std::vector<Tensor>& operands, kiln_tensor* plain, Visit visit) {
  for (Tensor& operand : operands) {
    kiln_tensor* const items = operand.is_list() ? static_cast<kiln_tensor*>(plain->data) : plain;
    for (std::size_t index = 0; index < operand.count(); ++index) visit(operand.item(index), items[index]);
    ++plain;
  }
}

void write_shape(const Tensor& tensor, kiln_tensor& plain) {
  if (tensor.shape.size() > KILN_MAX_RANK)
    throw Error(ErrorKind::configuration, "a rank is past KILN_MAX_RANK");
  // Threads may share a call whose shapes are known.
  if (shape_of(plain) == tensor.shape) return;
  plain.rank = tensor.shape.size();
  std::copy(tensor.shape.begin(), tensor.shape.end(), plain.shape);
}

void write_shapes(std::vector<Tensor>& operands, kiln_tensor* plain) {
  for_each_pair(operands, plain, write_shape);
}

OwnedOperator operator_of(const kiln_operator* pointer) {
  const kiln_operator given = versioned(&required(pointer, "op"));
  std::list<std::vector<Tensor>> tensor_lists;
  Operator op{text_of(given.type), read_operands(given.inputs, given.input_count, tensor_lists),
              read_operands(given.outputs, given.output_count, tensor_lists)};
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
  op.blocks = blocks_of(given.blocks);
  op.workspace = given.workspace;
  if (given.cancellation != nullptr) op.cancellation = given.cancellation->cancellation;
  return OwnedOperator(op);
}

/// The result points into `operands` and `lists`.
kiln_tensor* plain_operands(const std::vector<Tensor>& operands, std::list<std::vector<kiln_tensor>>& lists) {
  const auto plain_tensor = [](const Tensor& tensor) {
    kiln_tensor plain{tensor.dtype.empty() ? nullptr : tensor.dtype.c_str(),
                      tensor.format.c_str(),
                      0,
                      {},
                      tensor.data,
                      tensor.on_host ? 1U : 0U,
                      tensor.size};
    write_shape(tensor, plain);
    return plain;
  };
  std::vector<kiln_tensor>& plain = lists.emplace_back();
  for (const Tensor& operand : operands) {
    plain.push_back(plain_tensor(operand));
    if (!operand.is_list()) continue;
    std::vector<kiln_tensor>& items = lists.emplace_back();
    for (std::size_t index = 0; index < operand.count(); ++index)
      items.push_back(plain_tensor(operand.item(index)));
    plain.back().data = items.data();
  }
  return plain.data();
}

Tiling call_tiling_function(kiln_tiling_function function, void* context, Operator& op) {
  std::vector<kiln_pair> attributes;
  for (const auto& [name, value] : op.attributes) {
    if (value.items().empty()) attributes.push_back({name.c_str(), nullptr});
    for (const Value& item : value.items()) attributes.push_back({name.c_str(), item.text().c_str()});
  }
  std::list<std::vector<kiln_tensor>> lists;
  kiln_operator plain{sizeof plain,
                      op.type.c_str(),
                      plain_operands(op.inputs, lists),
                      op.inputs.size(),
                      plain_operands(op.outputs, lists),
                      op.outputs.size(),
                      {attributes.data(), attributes.size()},
                      op.name.c_str(),
                      op.path.c_str(),
                      static_cast<std::size_t>(op.engine),
                      op.generalize ? 1U : 0U};
  plain.workspace = op.workspace;
  kiln_tiling_result result{{}, "it called neither kiln_tiling_result_set nor kiln_tiling_result_fail"};
  function(&plain, &result, context);
  if (result.failure) refuse(op, "its tiling function failed: " + *result.failure);
  for_each_pair(op.outputs, plain.outputs,
                [](Tensor& tensor, const kiln_tensor& given) { tensor.shape = shape_of(given); });
  return std::move(result.tiling);
}

Tiling tiling_of(const kiln_tiling* pointer) {
  const kiln_tiling given = versioned(&required(pointer, "tiling"));
  Tiling tiling{given.key, bytes_of(given.data), blocks_of(given.blocks), given.workspace_size};
  for (const auto& [name, value] : map_of(given.launch_attributes)) tiling.launch_attributes.set(name, value);
  tiling.binary_key = text_of(given.binary_key);
  return tiling;
}

const OperatorCompiler& compiler_of(const kiln_operator_compiler* compiler) {
  return required(compiler, "compiler").compiler;
}

}  // namespace

void kiln_text_free(char* text) {
  delete[] text;
}

void kiln_tiling_result_set(kiln_tiling_result* result, const kiln_tiling* tiling) {
  if (result == nullptr) return;
  kiln_error* error = nullptr;
  const kiln_status status = guarded(&error, [&] { *result = {tiling_of(tiling)}; });
  if (status != KILN_OK) kiln_tiling_result_fail(result, kiln_error_message(error));
  kiln_error_free(error);
}

void kiln_tiling_result_fail(kiln_tiling_result* result, const char* message) {
  if (result == nullptr) return;
  result->failure.emplace();
  guarded(nullptr, [&] { *result->failure = text_of(message, "it gave no reason"); });
}

const kiln_tiling* kiln_tiling_result_get(const kiln_tiling_result* result) {
  return result != nullptr ? &result->view : nullptr;
}

void kiln_tiling_result_free(kiln_tiling_result* result) {
  delete result;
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

kiln_status kiln_operator_compiler_add_tiling(const kiln_operator_compiler* compiler, const char* type,
                                              kiln_tiling_function function, void* context,
                                              kiln_error** error) {
  return guarded(error, [&] {
    const auto call = [function, context](Operator& op) {
      return call_tiling_function(function, context, op);
    };
    compiler_of(compiler).add_tiling(&required(type, "type"), function != nullptr ? call : TilingFunction());
  });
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

kiln_status kiln_operator_tile(const kiln_operator_compiler* compiler, const kiln_operator* op,
                               kiln_tiling_result** result, kiln_error** error) {
  return guarded(error, [&] {
    create(result, [&] {
      OwnedOperator own = operator_of(op);
      kiln_tiling_result made{compiler_of(compiler).tile(own)};
      write_shapes(own.outputs, op->outputs);
      return made;
    });
    (*result)->make_view();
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
    OwnedOperator own = operator_of(op);
    compiler_of(compiler).execute(own, stream);
    write_shapes(own.outputs, op->outputs);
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
