// What the operator compiler needs of the ACL library beside loading.

#include <algorithm>

#include "ascend/acl/launch.h"
#include "kiln/operator_plugin.h"

namespace kiln::acl {
namespace {

class AclOperatorRuntime final : public OperatorRuntime {
 public:
  AclOperatorRuntime(const Value& values, const Environment& environment)
      : api_(environment), values_(values), environment_(environment) {}

  void* allocate(std::size_t size) const override {
    void* device = nullptr;
    api_.allocate(&device, size, 0);
    return device;
  }

  void free(void* device) const override { api_.free(device); }

  void copy_to_device(void* device, const void* host, std::size_t size) const override {
    api_.copy(device, size, host, size, Direction::to_device);
  }

  void copy_to_host(void* host, const void* device, std::size_t size) const override {
    api_.copy(host, size, device, size, Direction::to_host);
  }

  /// The library can repeat only one byte on a stream. A longer pattern is copied from the host.
  void fill(void* device, std::size_t size, const std::string& pattern, void* stream) const override {
    if (pattern.find_first_not_of(pattern[0]) == std::string::npos)
      return api_.set_memory(device, size, static_cast<unsigned char>(pattern[0]), size, stream);
    constexpr std::size_t kPieceSize = 1 << 20;
    std::string piece;
    while (piece.size() < std::min(size, kPieceSize)) piece += pattern;
    synchronize(stream);
    for (std::size_t done = 0; done < size; done += piece.size())
      copy_to_device(static_cast<char*>(device) + done, piece.data(), std::min(piece.size(), size - done));
  }

  void synchronize(void* stream) const override { api_.synchronize(stream); }

  void launch(void* function, const std::vector<Argument>& arguments, std::uint32_t blocks, void* stream,
              const Value& attributes) const override {
    acl::launch(api_, function, arguments, blocks, stream, {values_, attributes});
  }

  void print(void* buffer, std::size_t size, void* stream, const std::string& op_type) const override {
    const cann::InstalledLibrary dump({"libascend_dump.so"}, environment_);
    dump.require("libascend_dump.so");
    // Adx::AdumpPrintWorkSpace, which has no C name.
    const auto print = dump.find<void(const void*, std::size_t, void*, const char*)>(
        "_ZN3Adx19AdumpPrintWorkSpaceEPKvmPvPKc");
    if (print == nullptr) throw Error(ErrorKind::toolchain, dump.file + " has no AdumpPrintWorkSpace");
    print(buffer, size, stream, op_type.c_str());
  }

 private:
  const Api api_;
  const Value& values_;
  const Environment& environment_;
};

class AclOperatorPlugin final : public OperatorRuntimePlugin {
 public:
  std::unique_ptr<OperatorRuntime> open(const Value& values, const Environment& environment) const override {
    return std::make_unique<AclOperatorRuntime>(values, environment);
  }
};

}  // namespace
}  // namespace kiln::acl

KILN_PLUGIN(OperatorRuntimePlugin, kiln::acl::AclOperatorPlugin);
