// The runtime `acl`. The program sets up its devices, contexts and streams; this loads and launches in them.

#include <algorithm>
#include <cstring>
#include <utility>

#include "ascend/acl/library.h"
#include "kiln/runtime_plugin.h"
#include "util/text.h"

namespace kiln::acl {
namespace {

using Kind = Argument::Kind;

constexpr int kToDevice = 1;
constexpr int kToHost = 2;
constexpr std::size_t kWordSize = sizeof(std::uint64_t);

bool is_on_host(const Argument& argument) {
  return argument.kind == Kind::host_input || argument.kind == Kind::host_output;
}

bool is_for_the_cpu(BinaryKind kind) {
  return kind == BinaryKind::cpu_builtin || kind == BinaryKind::cpu_custom;
}

LoadOption option_for(const BinarySource& source) {
  switch (source.kind) {
    case BinaryKind::cpu_builtin:
      return {LoadOption::cpu_mode, {0}};
    case BinaryKind::cpu_custom:
      return {LoadOption::cpu_mode, {source.file.empty() ? 2U : 1U}};
    case BinaryKind::cube_kernel:
      return {LoadOption::magic, {0x41494343}};
    case BinaryKind::vector_kernel:
      return {LoadOption::magic, {0x41415246}};
    default:
      return {LoadOption::magic, {0x43554245}};
  }
}

/// Copies of host memory on the device, for the length of one launch.
class DeviceCopies {
 public:
  explicit DeviceCopies(const Api& api) : api_(api) {}

  std::uint64_t add(const Argument& argument) {
    void* device = nullptr;
    api_.allocate(&device, argument.size, 0);
    copies_.emplace_back(&argument, device);
    api_.copy(device, argument.size, argument.host, argument.size, kToDevice);
    return Argument::address(device).word;
  }

  void wait_and_copy_back(void* stream) const {
    if (!copies_.empty()) api_.synchronize(stream);
    for (const auto& [argument, device] : copies_) {
      if (argument->kind == Kind::host_output)
        api_.copy(argument->host, argument->size, device, argument->size, kToHost);
    }
  }

  void release() {
    for (const auto& [argument, device] : std::exchange(copies_, {})) api_.free(device);
  }

 private:
  const Api& api_;
  std::vector<std::pair<const Argument*, void*>> copies_;
};

class AclRuntime final : public Runtime {
 public:
  AclRuntime(const Value& values, const Environment& environment)
      : api_(environment), values_(values), environment_(environment) {}

  void* context() const override {
    void* context = nullptr;
    api_.get_context(&context);
    return context;
  }

  /// A device that does not say what it is counts as able.
  bool has_handles() const override {
    const std::string device = api_.ask("aclrtGetSocName");
    const std::vector<std::string> prefixes = values_["devices_without_handles"].texts();
    return std::none_of(prefixes.begin(), prefixes.end(),
                        [&](const std::string& prefix) { return boost::starts_with(device, prefix); });
  }

  std::vector<std::string> search_folders() const override {
    if (environment_["ASCEND_OPP_PATH"].empty()) return {};
    const std::string root = environment_["ASCEND_OPP_PATH"] + "/built-in/op_impl/aicpu/";
    return {root + "kernel", root + "aicpu_kernel/config", root + "tf_kernel/config"};
  }

  void* load(const BinarySource& source) const override {
    if (is_for_the_cpu(source.kind) && !has_handles())
      throw Error(ErrorKind::toolchain, api_.ask("aclrtGetSocName") + " has no handles for AI CPU binaries");
    const std::size_t dot = source.file.rfind('.');
    const bool is_description = dot != std::string::npos && source.file.substr(dot) == ".json";
    if (source.kind == BinaryKind::cpu_builtin && !is_description)
      throw Error(ErrorKind::configuration, "built-in AI CPU kernels are loaded from their .json file");
    // A library of AI CPU kernels can be given only as bytes.
    const bool from_file = is_for_the_cpu(source.kind) ? is_description : !source.file.empty();
    LoadOption option = option_for({"", from_file ? source.file : "", "", source.kind});
    LoadOptions options{&option, 1};
    void* binary = nullptr;
    if (from_file) {
      api_.load_file(source.file.c_str(), source.kind == BinaryKind::kernel ? nullptr : &options, &binary);
    } else if (api_.load_data || is_for_the_cpu(source.kind)) {
      api_.load_data(source.bytes.data(), source.bytes.size(), &options, &binary);
    } else {
      binary = load_in_two_steps(source.bytes);
    }
    return binary;
  }

  void* find(void* binary, const std::string& name, const std::string& op_type) const override {
    void* function = nullptr;
    if (op_type.empty()) {
      api_.get_function(binary, name.c_str(), &function);
    } else {
      api_.register_cpu_function(binary, name.c_str(), op_type.c_str(), &function);
    }
    return function;
  }

  void launch(void* function, const std::vector<Argument>& arguments, std::uint32_t blocks,
              void* stream) const override {
    // Small inputs travel with the launch, which then need not wait to free them.
    constexpr std::size_t kMostCarried = 16 << 10;
    std::size_t carried = 0;
    for (const Argument& argument : arguments)
      carried += argument.kind == Kind::host_output ? kMostCarried + 1
                 : is_on_host(argument)             ? argument.size
                                                    : 0;
    if (api_.launch_with_host_arguments && carried <= kMostCarried)
      return launch_carrying_inputs(function, arguments, blocks, stream);

    DeviceCopies copies(api_);
    try {
      launch_with_copies(function, arguments, blocks, stream, copies);
    } catch (const Error&) {
      copies.release();
      throw;
    }
    copies.release();
  }

  void unload(void* context, void* binary) const override {
    void* own = nullptr;
    try {
      own = this->context();
    } catch (const Error&) {
      // A thread with no context, such as one that only cleans up, has none to return to.
    }
    const auto enter = [&](void* wanted) {
      if (own != context && wanted != nullptr) api_.set_context(wanted);
    };
    enter(context);
    try {
      api_.unload(binary);
    } catch (const Error&) {
      enter(own);
      throw;
    }
    enter(own);
  }

 private:
  void* load_in_two_steps(const std::string& bytes) const {
    constexpr const char* kCreate = "aclrtCreateBinary";
    const auto create = reinterpret_cast<void* (*)(const void*, std::size_t)>(api_.find(kCreate));
    if (create == nullptr) api_.fail_missing(kCreate);
    void* description = create(bytes.data(), bytes.size());
    void* binary = nullptr;
    try {
      api_.load_binary(description, &binary);
    } catch (const Error&) {
      if (description != nullptr) api_.destroy_binary(description);
      throw;
    }
    api_.destroy_binary(description);
    return binary;
  }

  std::uint64_t word_of(const Argument& argument) const {
    if (argument.kind != Kind::sync_address) return argument.word;
    void* address = nullptr;
    api_.get_sync_address(&address);
    return Argument::address(address).word;
  }

  void launch_carrying_inputs(void* function, const std::vector<Argument>& arguments, std::uint32_t blocks,
                              void* stream) const {
    std::vector<std::uint64_t> words(arguments.size());
    std::vector<Placeholder> placeholders;
    for (std::size_t index = 0; index < arguments.size(); ++index) {
      const Argument& argument = arguments[index];
      words[index] = word_of(argument);
      if (!is_on_host(argument)) continue;
      const std::size_t start = words.size();
      placeholders.push_back(
          {static_cast<std::uint32_t>(index * kWordSize), static_cast<std::uint32_t>(start * kWordSize)});
      words.resize(start + (argument.size + kWordSize - 1) / kWordSize);
      std::memcpy(&words[start], argument.host, argument.size);
    }
    api_.launch_with_host_arguments(function, blocks, stream, nullptr, words.data(), words.size() * kWordSize,
                                    placeholders.data(), placeholders.size());
  }

  void launch_with_copies(void* function, const std::vector<Argument>& arguments, std::uint32_t blocks,
                          void* stream, DeviceCopies& copies) const {
    void* list = nullptr;
    api_.start_arguments(function, &list);
    for (const Argument& argument : arguments) {
      std::uint64_t word = is_on_host(argument) ? copies.add(argument) : word_of(argument);
      void* parameter = nullptr;
      api_.append_argument(list, &word, sizeof word, &parameter);
    }
    api_.finish_arguments(list);
    api_.launch(function, blocks, stream, nullptr, list, nullptr);
    copies.wait_and_copy_back(stream);
  }

  const Api api_;
  const Value& values_;
  const Environment& environment_;
};

class Plugin final : public RuntimePlugin {
 public:
  std::unique_ptr<Runtime> open(const Value& values, const Environment& environment) const override {
    return std::make_unique<AclRuntime>(values, environment);
  }
};

}  // namespace
}  // namespace kiln::acl

KILN_PLUGIN(RuntimePlugin, kiln::acl::Plugin);
