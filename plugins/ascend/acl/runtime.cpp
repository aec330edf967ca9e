// The runtime `acl`. The program sets up its devices, contexts and streams; this loads and launches in them.

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <set>

#include "ascend/acl/launch.h"
#include "kiln/runtime_plugin.h"
#include "util/text.h"

namespace kiln::acl {
namespace {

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

/// The runtime reads the sidecar beside a file, and does not say that this is why it refused.
std::string advice_on(const std::string& file) {
  std::ifstream sidecar(std::filesystem::path(file).replace_extension(".json"));
  for (std::string line; std::getline(sidecar, line);) {
    if (boost::contains(line, "\"debugOptions\"") && boost::contains(line, "printf"))
      return "\nnote: the runtime loads no file of a kernel that prints; run it through the operator "
             "compiler";
  }
  return {};
}

class AclRuntime final : public Runtime {
 public:
  AclRuntime(const Value& values, const Environment& environment)
      : api_(environment), values_(values), environment_(environment), settings_(values, {}) {}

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
      binary = load_file(source, &options);
    } else if (api_.load_data || is_for_the_cpu(source.kind)) {
      api_.load_data(source.bytes.data(), source.bytes.size(), &options, &binary);
    } else {
      binary = load_in_two_steps(source.bytes);
    }
    const std::lock_guard lock(mutex_);
    images_[binary] = source.bytes;
    return binary;
  }

  void* find(void* binary, const std::string& name, const std::string& op_type) const override {
    void* function = nullptr;
    if (op_type.empty()) {
      api_.get_function(binary, name.c_str(), &function);
    } else {
      api_.register_cpu_function(binary, name.c_str(), op_type.c_str(), &function);
    }
    if (settings_.has_extra_vector_cores) note_engines(binary, name, function);
    return function;
  }

  void launch(void* function, const std::vector<Argument>& arguments, std::uint32_t blocks,
              void* stream) const override {
    if (const std::lock_guard lock(mutex_); two_engine_functions_.count(function) != 0) {
      throw Error(
          ErrorKind::configuration,
          "this mixed kernel runs on both the AI cores and the vector cores, and only its sidecar says "
          "how; run it through the operator compiler");
    }
    acl::launch(api_, function, arguments, blocks, stream, settings_);
  }

  void unload(void* context, void* binary) const override {
    {
      const std::lock_guard lock(mutex_);
      images_.erase(binary);
    }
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

  void* load_file(const BinarySource& source, LoadOptions* options) const {
    void* binary = nullptr;
    try {
      // A kernel's file says itself which cores it is for, and the runtime refuses to be told.
      api_.load_file(source.file.c_str(), is_for_the_cpu(source.kind) ? options : nullptr, &binary);
    } catch (const Error& error) {
      throw Error(error.kind(), error.what() + advice_on(source.file));
    }
    return binary;
  }

  /// The runtime tells a mixed kernel's vector half by this name too.
  void note_engines(void* binary, const std::string& name, void* function) const {
    const std::lock_guard lock(mutex_);
    two_engine_functions_.erase(function);
    if (images_[binary].find(name + "_mix_aiv" + '\0') != std::string_view::npos)
      two_engine_functions_.insert(function);
  }

  const Api api_;
  const Value& values_;
  const Environment& environment_;
  const LaunchSettings settings_;
  mutable std::mutex mutex_;
  mutable std::map<void*, std::string_view> images_;  ///< The bytes of each loaded binary.
  mutable std::set<void*> two_engine_functions_;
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
