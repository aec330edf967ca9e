// Stands in for the vendor's runtime library, with the ABI that its manual documents. A binary is a library
// of the host, as the stand-in toolkit makes them. A launch runs when its stream is synchronized.
// It shows that kiln's calls fit that ABI, and nothing about a device.

#include <dlfcn.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace {

constexpr int kBadParameter = 107000;
constexpr int kNoContext = 107002;
constexpr int kBadHandle = 107017;
constexpr int kNoKernel = 507027;

struct Option {
  std::uint32_t type;
  std::uint32_t value[4];
};
struct Options {
  Option* items;
  std::size_t count;
};
struct Loaded {
  void* library;
  void* context;
};
using Words = std::vector<std::uint64_t>;

thread_local void* current = nullptr;
std::recursive_mutex mutex;
std::string journal;
std::string soc = "Ascend910B3";
bool unload_fails = false;
std::map<void*, std::vector<std::pair<void*, Words>>> streams;

void note(const std::string& line) {
  const std::lock_guard lock(mutex);
  journal += line + "\n";
}

/// As in the real runtime, what a handle points to is not the caller's to free.
template <typename T>
T* own(T value) {
  static std::list<T> owned;
  const std::lock_guard lock(mutex);
  return &owned.emplace_back(std::move(value));
}

std::string text_of(const Options* options) {
  if (options == nullptr) return "";
  return " option " + std::to_string(options->items->type) + "=" + std::to_string(options->items->value[0]);
}

int load(const std::string& image, void** handle) {
  std::string copy = "/tmp/standin-acl-XXXXXX";
  ::close(::mkstemp(copy.data()));
  std::ofstream(copy) << image;
  void* library = ::dlopen(copy.c_str(), RTLD_NOW);
  ::unlink(copy.c_str());
  if (library == nullptr) return kBadParameter;
  *handle = own(Loaded{library, current});
  return 0;
}

int enqueue(void* function, std::uint32_t blocks, void* stream, Words words) {
  const std::lock_guard lock(mutex);
  note("launch " + std::to_string(blocks));
  streams[stream].emplace_back(function, std::move(words));
  return 0;
}

}  // namespace

extern "C" {

const char* standin_journal() {
  return journal.c_str();
}
void standin_set_soc(const char* name) {
  soc = name;
}
void standin_fail_unloads() {
  unload_fails = true;
}

const char* aclrtGetSocName() {
  return soc.empty() ? nullptr : soc.c_str();
}
const char* aclGetRecentErrMsg() {
  return "the stand-in refused";
}
int aclrtSetCurrentContext(void* context) {
  return current = context, 0;
}
int aclrtGetCurrentContext(void** context) {
  return (*context = current) != nullptr ? 0 : kNoContext;
}
int aclrtMalloc(void** memory, std::size_t size, int /*policy*/) {
  return note("malloc"), *memory = std::malloc(size), 0;
}
int aclrtFree(void* memory) {
  return note("free"), std::free(memory), 0;
}

int aclrtMemcpy(void* to, std::size_t room, const void* from, std::size_t size, int kind) {
  if (size > room || (kind != 1 && kind != 2)) return kBadParameter;
  return std::memcpy(to, from, size), 0;
}

int aclrtSynchronizeStream(void* stream) {
  const std::lock_guard lock(mutex);
  using Word = std::uint64_t;
  for (auto& [function, words] : streams[stream]) {
    reinterpret_cast<void (*)(Word, Word, Word, Word, Word, Word)>(function)(words[0], words[1], words[2],
                                                                             words[3], words[4], words[5]);
  }
  streams.erase(stream);
  return 0;
}

int aclrtBinaryLoadFromFile(const char* path, Options* options, void** handle) {
  std::string file = path;
  note("load file " + file.substr(file.rfind('/') + 1) + text_of(options));
  if (file[0] != '/') return kBadParameter;
  if (options != nullptr && options->items->type == 3) file.replace(file.rfind('.'), 5, ".so");
  std::ifstream stream(file);
  return load({std::istreambuf_iterator<char>(stream), {}}, handle);
}

void* aclrtCreateBinary(const void* data, std::size_t size) {
  return new std::string(static_cast<const char*>(data), size);
}
int aclrtDestroyBinary(void* binary) {
  return delete static_cast<std::string*>(binary), 0;
}
int aclrtBinaryLoad(void* binary, void** handle) {
  return note("load binary"), load(*static_cast<std::string*>(binary), handle);
}

int aclrtBinaryUnLoad(void* handle) {
  auto* loaded = static_cast<Loaded*>(handle);
  if (unload_fails || loaded->context != current) return kBadHandle;
  note("unload");
  ::dlclose(loaded->library);
  loaded->context = loaded;  // No context is this one, so it cannot be unloaded again.
  return 0;
}

/// A mixed kernel is known by its bare name; its vector half stands for it.
int aclrtBinaryGetFunction(void* handle, const char* name, void** function) {
  void* library = static_cast<Loaded*>(handle)->library;
  *function = ::dlsym(library, name);
  if (*function == nullptr) *function = ::dlsym(library, (name + std::string("_mix_aiv")).c_str());
  return *function != nullptr ? 0 : kNoKernel;
}

int aclrtKernelArgsInit(void* /*function*/, void** list) {
  return *list = own(Words()), 0;
}
int aclrtKernelArgsFinalize(void* list) {
  return static_cast<Words*>(list)->resize(6), 0;
}

int aclrtKernelArgsAppend(void* list, void* value, std::size_t size, void** parameter) {
  if (size != sizeof(std::uint64_t)) return kBadParameter;
  return *parameter = &static_cast<Words*>(list)->emplace_back(*static_cast<std::uint64_t*>(value)), 0;
}

int aclrtLaunchKernelWithConfig(void* function, std::uint32_t blocks, void* stream, void* /*config*/,
                                void* list, void* reserved) {
  Words words = std::move(*static_cast<Words*>(list));

  return reserved != nullptr ? kBadParameter : enqueue(function, blocks, stream, std::move(words));
}

#ifdef STANDIN_NEWER_CALLS
int aclrtBinaryLoadFromData(const void* data, std::size_t size, const Options* options, void** handle) {
  note("load data" + text_of(options));
  return load({static_cast<const char*>(data), size}, handle);
}

int aclrtRegisterCpuFunc(void* handle, const char* symbol, const char* type, void** function) {
  note(std::string("register ") + type);
  return aclrtBinaryGetFunction(handle, symbol, function);
}

int aclrtGetHardwareSyncAddr(void** address) {
  return note("sync address"), *address = &soc, 0;
}

int aclrtLaunchKernelWithHostArgs(void* function, std::uint32_t blocks, void* stream, void* /*config*/,
                                  void* data, std::size_t size, const std::uint32_t (*placeholders)[2],
                                  std::size_t count) {
  Words words(size / 8 + 6);
  std::memcpy(words.data(), data, size);
  for (std::size_t i = 0; i < count; ++i)
    words[placeholders[i][0] / 8] = reinterpret_cast<std::uintptr_t>(words.data()) + placeholders[i][1];
  return enqueue(function, blocks, stream, std::move(words));
}
#endif
}
