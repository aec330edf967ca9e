#include "ops/operator/launch.h"

#include <algorithm>
#include <list>

#include "ops/load/launch_check.h"
#include "ops/operator/tensors.h"
#include "support/record.h"

namespace kiln {
namespace {

using Kind = Argument::Kind;
using Passing = OperatorConvention::Passing;

class KernelCall {
 public:
  explicit KernelCall(const OperatorLaunch& launch)
      : launch_(launch), op_(launch.op), convention_(launch.convention) {}

  void run(const KernelFunction& function) {
    if (convention_.sync_address_first) arguments_.push_back({Kind::sync_address});
    const std::vector<const Tensor*> operands = operands_of(op_);
    for (std::size_t index = 0; index < operands.size(); ++index)
      add_operand(*operands[index], convention_.operands.at(index).passing, index >= op_.inputs.size());
    void* const workspace = add_workspace();
    if (convention_.passes_tiling) add_tiling();
    if (convention_.status_size != 0) add_bytes(std::string(convention_.status_size, '\0'));
    check_launch(arguments_, launch_.tiling.blocks);
    for (std::size_t index = op_.inputs.size(); index < operands.size(); ++index)
      initialize(*operands[index], convention_.operands[index].initial_value);
    try {
      enqueue(function);
      if (!allocations_.empty()) launch_.runtime->synchronize(launch_.stream);
    } catch (const Error&) {
      // A failed assert explains itself there.
      print(workspace);
      throw;
    }
    print(workspace);
    for (const auto& [tensor, device] : output_copies_)
      launch_.runtime->copy_to_host(tensor->data, device, tensor->size);
  }

  void release() {
    for (void* device : std::exchange(allocations_, {})) launch_.runtime->free(device);
  }

 private:
  struct Copy {
    const Tensor* tensor;
    void* device;
  };

  const OperatorRuntime& runtime(const std::string& need) const {
    if (launch_.runtime != nullptr) return *launch_.runtime;
    refuse(op_, "the plugin '" + launch_.values["runtime"].text() +
                    "' has no OperatorRuntimePlugin, so it cannot " + need);
  }

  void* allocate(std::size_t size, const std::string& what) {
    return allocations_.emplace_back(runtime("allocate " + what).allocate(size));
  }

  void add_bytes(std::string bytes) {
    const std::string& kept = blocks_.emplace_back(std::move(bytes));
    arguments_.push_back(Argument::input(kept.data(), kept.size()));
  }

  void add_tensor(const Tensor& tensor, bool is_output) {
    const Kind on_host = is_output ? Kind::host_output : Kind::host_input;
    arguments_.push_back(is_empty(tensor) ? Argument()
                         : tensor.on_host ? Argument{on_host, 0, tensor.data, tensor.size}
                                          : Argument::address(tensor.data));
    if (convention_.takes_buffer_sizes && launch_.is_from_function)
      buffer_sizes_(std::uint64_t{size_in_bytes(tensor, launch_.values)});
  }

  /// A descriptor holds device addresses, so the runtime cannot copy its tensors for us.
  void* device_address(const Tensor& tensor, bool is_output) {
    if (is_empty(tensor)) return nullptr;
    if (!tensor.on_host) return tensor.data;
    if (tensor.size == 0) refuse(op_, "a tensor in host memory needs a size");
    void* const device = allocate(tensor.size, "copies of a list's tensors");
    (is_output ? output_copies_ : input_copies_).push_back({&tensor, device});
    return device;
  }

  /// docs/operator-compiler.md has the layout.
  void add_descriptor(const Tensor& list, bool is_output) {
    RecordWriter shapes;
    RecordWriter addresses;
    for (std::size_t index = 0; index < list.count(); ++index) {
      const Tensor& tensor = list.item(index);
      shapes(static_cast<std::uint32_t>(tensor.shape.size()), std::uint32_t{1});
      for (const std::int64_t size : tensor.shape) shapes(size);
      addresses(Argument::address(device_address(tensor, is_output)).word);
    }
    RecordWriter descriptor;
    descriptor(std::uint64_t{sizeof(std::uint64_t) + shapes.bytes.size()});
    descriptor.bytes += shapes.bytes + addresses.bytes;
    buffer_sizes_(std::uint64_t{descriptor.bytes.size()});
    add_bytes(std::move(descriptor.bytes));
  }

  void add_operand(const Tensor& operand, Passing passing, bool is_output) {
    if (passing == Passing::nothing) return;
    if (passing == Passing::descriptor) return add_descriptor(operand, is_output);
    if (passing == Passing::address && operand.is_list())
      refuse(op_, "its binary is not known to take a list of tensors there");
    for (std::size_t index = 0; index < operand.count(); ++index) add_tensor(operand.item(index), is_output);
  }

  void* add_workspace() {
    const std::size_t debug_size = convention_.debug_buffer_size;
    if (debug_size != 0 && op_.workspace != nullptr && !launch_.is_from_function) {
      refuse(op_,
             "its kernel prints or asserts, so the workspace must grow by a debug buffer, but kiln does not "
             "know the size of yours; give it through a tiling function");
    }
    std::size_t size = 0;
    if (__builtin_add_overflow(launch_.tiling.workspace_size, debug_size, &size))
      refuse(op_, "no memory can hold its workspace");
    // The caller's has no room for a debug buffer.
    const bool is_ours = debug_size != 0 || (op_.workspace == nullptr && size != 0);
    void* const workspace = is_ours ? allocate(size, "a workspace") : op_.workspace;
    arguments_.push_back(Argument::address(workspace));
    buffer_sizes_(std::uint64_t{size});
    return workspace;
  }

  void add_tiling() {
    std::string& data = launch_.tiling.data;
    if (convention_.takes_buffer_sizes && launch_.is_from_function) {
      constexpr std::size_t kWord = sizeof(std::uint64_t);
      return add_bytes(data + std::string((kWord - data.size() % kWord) % kWord, '\0') + buffer_sizes_.bytes);
    }
    const Kind kind = op_.refresh_shapes ? Kind::host_output : Kind::host_input;
    arguments_.push_back(data.empty() ? Argument() : Argument{kind, 0, data.data(), data.size()});
  }

  void initialize(const Tensor& output, const std::string& pattern) const {
    for (std::size_t index = 0; !pattern.empty() && index < output.count(); ++index) {
      const Tensor& tensor = output.item(index);
      if (is_empty(tensor)) continue;
      const bool is_known = has_known_shapes({tensor});
      if (!is_known && tensor.size == 0)
        refuse(op_, "an output with an initial value needs a known shape, or else its `size`");
      std::size_t size = is_known ? size_in_bytes(tensor, launch_.values) : tensor.size;
      if (!tensor.on_host) {
        runtime("give an output its initial value").fill(tensor.data, size, pattern, launch_.stream);
        continue;
      }
      size = std::min(size, tensor.size);
      for (std::size_t at = 0; at < size; ++at)
        static_cast<char*>(tensor.data)[at] = pattern[at % pattern.size()];
    }
  }

  void enqueue(const KernelFunction& function) const {
    for (const std::vector<Copy>* copies : {&input_copies_, &output_copies_}) {
      for (const auto& [tensor, device] : *copies)
        launch_.runtime->copy_to_device(device, tensor->data, tensor->size);
    }
    Value attributes = convention_.launch_attributes;
    for (const Value& own : launch_.tiling.launch_attributes.fields()) attributes.set(own.key(), own);
    if (attributes.fields().empty())
      return function.launch(arguments_, launch_.tiling.blocks, launch_.stream);
    runtime("pass launch attributes")
        .launch(function.handle(), arguments_, launch_.tiling.blocks, launch_.stream, attributes);
  }

  void print(void* workspace) const {
    if (convention_.debug_buffer_size == 0) return;
    try {
      launch_.runtime->print(workspace, convention_.debug_buffer_size, launch_.stream, op_.type);
    } catch (const Error& error) {
      launch_.warn("cannot show what " + op_.type + " printed: " + error.what());
    }
  }

  const OperatorLaunch& launch_;
  const Operator& op_;
  const OperatorConvention& convention_;
  std::vector<Argument> arguments_;
  std::list<std::string> blocks_;  ///< What the arguments point to.
  RecordWriter buffer_sizes_;
  std::vector<void*> allocations_;
  std::vector<Copy> input_copies_;
  std::vector<Copy> output_copies_;
};

}  // namespace

void launch_operator(const OperatorLaunch& launch, const KernelFunction& function) {
  KernelCall call(launch);
  try {
    call.run(function);
  } catch (...) {
    call.release();
    throw;
  }
  call.release();
}

}  // namespace kiln
