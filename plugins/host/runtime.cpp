// The host runtime: a binary is a shared library, and a launch is a call.

#include <link.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <new>
#include <utility>

#include "kiln/operator_plugin.h"
#include "kiln/runtime_plugin.h"
#include "util/bytes.h"
#include "util/shared_library.h"
#include "util/text.h"

namespace kiln::host {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostArguments = 64;

[[noreturn]] void fail(const std::string& cause) {
  throw Error(ErrorKind::io, cause);
}

/// The loader maps a library that was cut short, and the process then dies of SIGBUS.
void check_whole(std::string_view image) {
  const auto header = util::read_at<ElfW(Ehdr)>(image, 0);
  if (!header || !boost::starts_with(image, ELFMAG)) fail("it is no ELF file");
  for (std::size_t index = 0; index < header->e_phnum; ++index) {
    const auto segment = util::read_at<ElfW(Phdr)>(image, header->e_phoff + index * sizeof(ElfW(Phdr)));
    if (!segment || !util::slice(image, segment->p_offset, segment->p_filesz)) fail("the file is cut short");
  }
}

/// The library that a description stands for.
std::string library_beside(const std::string& description) {
  const fs::path library = fs::path(description).replace_extension(".so");
  std::ifstream file(library, std::ios::binary);
  if (!file) fail("cannot read " + library.string() + ", the library that it describes");
  return {std::istreambuf_iterator<char>(file), {}};
}

template <std::size_t>
using Word = std::uint64_t;

template <std::size_t... kIndex>
void call_with(void* function, [[maybe_unused]] const std::uint64_t* words,
               std::index_sequence<kIndex...> /*unused*/) {
  reinterpret_cast<void (*)(Word<kIndex>...)>(function)(words[kIndex]...);
}

/// A function ignores the words past its own parameters, as the caller removes them from the stack.
void call(void* function, const std::vector<Argument>& arguments) {
  if (arguments.size() > kMostArguments)
    throw Error(ErrorKind::configuration,
                "a host kernel takes up to " + std::to_string(kMostArguments) + " arguments");
  std::array<std::uint64_t, kMostArguments> words{};
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const Argument& argument = arguments[index];
    words[index] =
        argument.kind == Argument::Kind::word ? argument.word : Argument::address(argument.host).word;
  }
  call_with(function, words.data(), std::make_index_sequence<kMostArguments>());
}

class HostRuntime final : public Runtime {
 public:
  explicit HostRuntime(const Environment& environment) : environment_(environment) {}

  /// Loads a private copy: the loader knows libraries by path, and would hand back an older build.
  void* load(const BinarySource& source) const override {
    const bool is_description = fs::path(source.file).extension() == ".json";
    const std::string image = is_description ? library_beside(source.file) : source.bytes;
    check_whole(image);
    const std::string& folder = environment_["TMPDIR"];
    std::string copy = (::access(folder.c_str(), F_OK) == 0 ? folder : "/tmp") + "/kiln-XXXXXX";
    const int fd = ::mkstemp(copy.data());
    if (fd < 0) fail("cannot create " + copy + ": " + std::generic_category().message(errno));
    ::close(fd);
    const bool written = static_cast<bool>(std::ofstream(copy, std::ios::binary) << image << std::flush);
    const util::SharedLibrary library = written ? util::SharedLibrary(copy) : util::SharedLibrary();
    ::unlink(copy.c_str());
    if (!library) fail(written ? library.error() : "cannot write " + copy);
    const std::lock_guard lock(mutex_);
    return loaded_.emplace(library.handle(), library).first->first;
  }

  void* find(void* binary, const std::string& name, const std::string& /*op_type*/) const override {
    const std::lock_guard lock(mutex_);
    void* function = loaded_.at(binary).find(name);
    if (function == nullptr) fail("it defines no such symbol");
    return function;
  }

  void launch(void* function, const std::vector<Argument>& arguments, std::uint32_t /*blocks*/,
              void* /*stream*/) const override {
    call(function, arguments);
  }

  void unload(void* /*context*/, void* binary) const override {
    const std::lock_guard lock(mutex_);
    loaded_.erase(binary);
  }

 private:
  const Environment& environment_;
  mutable std::mutex mutex_;
  /// By the loader's handle, which programs may pass to dlsym.
  mutable std::map<void*, util::SharedLibrary> loaded_;
};

class HostRuntimePlugin final : public RuntimePlugin {
 public:
  std::unique_ptr<Runtime> open(const Value& /*values*/, const Environment& environment) const override {
    return std::make_unique<HostRuntime>(environment);
  }
};

/// The device's memory is the host's, and a launch is over when it returns.
class HostOperatorRuntime final : public OperatorRuntime {
 public:
  void* allocate(std::size_t size) const override {
    void* memory = size <= PTRDIFF_MAX ? ::operator new(size, kAlignment, std::nothrow) : nullptr;
    if (memory == nullptr) fail("cannot allocate " + std::to_string(size) + " bytes");
    return memory;
  }
  void free(void* device) const override { ::operator delete(device, kAlignment); }
  void copy_to_device(void* device, const void* host, std::size_t size) const override {
    std::memcpy(device, host, size);
  }
  void copy_to_host(void* host, const void* device, std::size_t size) const override {
    std::memcpy(host, device, size);
  }
  void synchronize(void* /*stream*/) const override {}

  void fill(void* device, std::size_t size, const std::string& pattern, void* /*stream*/) const override {
    for (std::size_t done = 0; done < size; done += pattern.size())
      pattern.copy(static_cast<char*>(device) + done, size - done);
  }

  /// Like the blocks, attributes say how a device spreads the work.
  void launch(void* function, const std::vector<Argument>& arguments, std::uint32_t /*blocks*/,
              void* /*stream*/, const Value& /*attributes*/) const override {
    call(function, arguments);
  }

  /// A host kernel prints by itself, and has no buffer.
  void print(void* /*buffer*/, std::size_t /*size*/, void* /*stream*/,
             const std::string& /*op_type*/) const override {}

 private:
  static constexpr std::align_val_t kAlignment{64};
};

class HostOperatorRuntimePlugin final : public OperatorRuntimePlugin {
 public:
  std::unique_ptr<OperatorRuntime> open(const Value& /*values*/,
                                        const Environment& /*environment*/) const override {
    return std::make_unique<HostOperatorRuntime>();
  }
};

}  // namespace
}  // namespace kiln::host

KILN_PLUGIN(RuntimePlugin, kiln::host::HostRuntimePlugin);
KILN_PLUGIN(OperatorRuntimePlugin, kiln::host::HostOperatorRuntimePlugin);
