// The host runtime: a binary is a shared library, and a launch is a call.

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <utility>

#include "kiln/runtime_plugin.h"

namespace kiln::host {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostArguments = 64;

[[noreturn]] void fail(const std::string& cause) {
  throw Error(ErrorKind::io, cause);
}

/// The loader maps a library that was cut short, and the process then dies of SIGBUS.
void check_whole(std::string_view image) {
  const auto holds = [&](std::uint64_t offset, std::uint64_t size) {
    return offset <= image.size() && size <= image.size() - offset;
  };
  ElfW(Ehdr) header{};
  if (!holds(0, sizeof header) || image.substr(0, SELFMAG) != ELFMAG) fail("it is no ELF file");
  std::memcpy(&header, image.data(), sizeof header);
  ElfW(Phdr) segment{};
  bool whole = holds(header.e_phoff, header.e_phnum * sizeof segment);
  for (std::size_t index = 0; whole && index < header.e_phnum; ++index) {
    std::memcpy(&segment, image.data() + header.e_phoff + index * sizeof segment, sizeof segment);
    whole = holds(segment.p_offset, segment.p_filesz);
  }
  if (!whole) fail("the file is cut short");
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

class HostRuntime final : public Runtime {
 public:
  explicit HostRuntime(const Environment& environment) : environment_(environment) {}

  /// Loads a private copy: the loader knows libraries by path, and would hand back an older build.
  void* load(const BinarySource& source) const override {
    const bool is_description = fs::path(source.file).extension() == ".json";
    const std::string image = is_description ? library_beside(source.file) : source.bytes;
    check_whole(image);
    const std::string& folder = environment_["TMPDIR"];
    std::string copy = (folder.empty() ? "/tmp" : folder) + "/kiln-XXXXXX";
    const int fd = ::mkstemp(copy.data());
    if (fd < 0) fail("cannot create " + copy + ": " + std::generic_category().message(errno));
    ::close(fd);
    const bool written = static_cast<bool>(std::ofstream(copy, std::ios::binary) << image << std::flush);
    void* library = written ? ::dlopen(copy.c_str(), RTLD_NOW | RTLD_LOCAL) : nullptr;
    ::unlink(copy.c_str());
    if (library == nullptr) fail(written ? ::dlerror() : "cannot write " + copy);
    return library;
  }

  void* find(void* binary, const std::string& name, const std::string& /*op_type*/) const override {
    void* function = ::dlsym(binary, name.c_str());
    if (function == nullptr) fail("it defines no such symbol");
    return function;
  }

  /// A function ignores the words past its own parameters, as the caller removes them from the stack.
  void launch(void* function, const std::vector<Argument>& arguments, std::uint32_t /*blocks*/,
              void* /*stream*/) const override {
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

  void unload(void* /*context*/, void* binary) const override {
    if (::dlclose(binary) != 0) fail(::dlerror());
  }

 private:
  const Environment& environment_;
};

class HostRuntimePlugin final : public RuntimePlugin {
 public:
  std::unique_ptr<Runtime> open(const Value& /*values*/, const Environment& environment) const override {
    return std::make_unique<HostRuntime>(environment);
  }
};

}  // namespace
}  // namespace kiln::host

KILN_PLUGIN(RuntimePlugin, kiln::host::HostRuntimePlugin);
