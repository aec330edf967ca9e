#include "ops/operator/call.h"

#include <algorithm>
#include <functional>

#include "support/record.h"

namespace kiln {
namespace {

void write_value(RecordWriter& writer, const Value& value) {
  if (value.type() != Value::Type::list) return writer(value.type(), value ? value.text() : "");
  writer(value.type(), value.items().size());
  for (const Value& item : value.items()) write_value(writer, item);
}

}  // namespace

PrebuiltQuery Call::query(const Value& keys) const {
  return {op, keys, setup->options.is_on(CompileOptions::Role::deterministic),
          setup->options.mode_number(op)};
}

std::string Call::signature() const {
  RecordWriter writer;
  writer(op.type, op.path, op.engine, setup->options.mode_number(op), op.inputs.size(), op.outputs.size(),
         tiling.binary_key, kernel->folder, kernel->keys ? kernel->keys["name"].text() : "");
  // Only a prebuilt binary can be for lists of one length.
  const bool counts = !setup->options.is_on(CompileOptions::Role::jit);
  for (const Tensor* operand : operands_of(op))
    writer(operand->item(0).dtype, operand->item(0).format, operand->is_list(),
           counts ? operand->count() : 0);
  return std::move(writer.bytes);
}

std::string Call::signature_with_attributes() const {
  RecordWriter writer{signature()};
  writer(op.attributes.size());
  for (const auto& [name, value] : op.attributes) {
    writer(name);
    write_value(writer, value);
  }
  return std::move(writer.bytes);
}

std::string Call::identity() const {
  RecordWriter writer{signature()};
  writer(prebuilt, tiling.key);
  if (static_shape) writer(tiling.data, tiling.blocks, tiling.workspace_size);
  return std::move(writer.bytes);
}

bool Call::wants_static_shape() const {
  return setup->options.is_on(CompileOptions::Role::jit) && !op.generalize && !op.refresh_shapes &&
         has_known_shapes(op.inputs) && has_known_shapes(op.outputs);
}

bool Call::needs_tiling_data() const {
  return purpose == Purpose::tile || purpose == Purpose::execute || wants_static_shape();
}

void check_executable(const Call& call, const Value& values) {
  const Operator& op = call.op;
  const auto refuse = [&](const std::string& reason) {
    throw Error(ErrorKind::configuration, "cannot execute " + op.type + ": " + reason);
  };
  if (op.refresh_shapes && !op.tiling_data.empty())
    refuse("shapes are refreshed through the standard tiling data, so it can have none of its own");
  if (op.refresh_shapes && std::any_of(op.outputs.begin(), op.outputs.end(), std::mem_fn(&Tensor::is_list)))
    refuse("the standard tiling data have no room for the shapes of a list; give them in a tiling function");
  if (!has_known_shapes(op.inputs) || (!op.refresh_shapes && !has_known_shapes(op.outputs)))
    refuse("a shape is not known; only an output's may be, with refresh_shapes or a tiling function");
  for (const std::vector<Tensor>* side : {&op.inputs, &op.outputs}) {
    for (const Tensor* tensor : tensors_of(*side)) {
      if (!is_empty(*tensor) && tensor->data == nullptr) refuse("a tensor that is not empty has no data");
    }
  }
  for (const Value& reason : values["operator_compiler"]["compile_only_keys"].fields()) {
    if (call.kernel->keys[reason.key()]) refuse(reason.text());
  }
}

void hand_back_shapes(const Call& call, Operator& op) {
  const std::vector<const Tensor*> found = tensors_of(call.op.outputs);
  const std::vector<Tensor*> outputs = tensors_of(op.outputs);
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    if (outputs[index]->shape != found[index]->shape) outputs[index]->shape = found[index]->shape;
  }
}

}  // namespace kiln
