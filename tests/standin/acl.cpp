// Stands in for the vendor's runtime library. It has that library's ABI, and refuses what the source of
// releases 8.5 to 9.1 refuses. A binary is a library of the host, as the stand-in toolkit makes them. A
// launch runs when its stream is synchronized. It shows that kiln's calls fit those rules, and nothing about
// a device.

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace {

constexpr int kBadParameter = 107000;
constexpr int kNoContext = 107002;
constexpr int kBadHandle = 107017;
constexpr int kNoMemory = 207001;
constexpr int kUnsupported = 207000;
constexpr int kNoKernel = 507027;

constexpr std::uint64_t kSyncAddress = 0xff75;
constexpr std::uint64_t kOverflowAddress = 0x0f10;
constexpr std::size_t kMostWords = 16;  ///< That a stand-in kernel can take.

/// A load option or a launch attribute.
struct Setting {
  std::uint32_t id;
  std::uint32_t value[4];
};
struct Settings {
  Setting* items;
  std::size_t count;
};
enum LoadOption : std::uint32_t { kMagic = 2, kCpuMode = 3 };
enum LaunchAttribute : std::uint32_t { kScheduleMode = 1, kEngine = 3, kFirstBlock = 4 };

struct Loaded {
  void* library;
  void* context;
};
struct Function {
  void* main;
  void* vector_half;
  bool mixed;
};
using Words = std::vector<std::uint64_t>;
struct ArgumentList {
  const Function* function;
  Words words;
  std::size_t appended = 0;
  bool finished = false;
};

thread_local void* current = nullptr;
std::recursive_mutex mutex;
std::string journal;
std::string soc = "Ascend910B3";
bool unload_fails = false;
std::map<void*, std::vector<std::function<void()>>> streams;
std::map<const char*, std::size_t> allocations;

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

bool has_sync_address() {
  return soc.rfind("Ascend910B", 0) == 0 || soc.rfind("Ascend910_93", 0) == 0;
}

bool has_extra_vector_cores() {
  return soc.rfind("Ascend310P", 0) == 0;
}

std::optional<std::uint32_t> find(const Settings* settings, std::uint32_t id) {
  for (std::size_t i = 0; settings != nullptr && i < settings->count; ++i) {
    if (settings->items[i].id == id) return settings->items[i].value[0];
  }
  return std::nullopt;
}

std::string text_of(const Settings* settings, const std::string& label) {
  std::string text;
  for (std::size_t i = 0; settings != nullptr && i < settings->count; ++i)
    text += label + std::to_string(settings->items[i].id) + "=" + std::to_string(settings->items[i].value[0]);
  return text;
}

std::string contents(const std::string& file) {
  std::ifstream stream(file);
  return {std::istreambuf_iterator<char>(stream), {}};
}

bool has(const std::string& text, const char* part) {
  return text.find(part) != std::string::npos;
}

/// Memory that it did not allocate is a test's own tensor, of a size that it cannot know.
bool overruns(const void* device, std::size_t size) {
  const std::lock_guard lock(mutex);
  const auto* start = static_cast<const char*>(device);
  return std::any_of(allocations.begin(), allocations.end(), [&](const auto& block) {
    const char* end = block.first + block.second;
    return start >= block.first && start < end && start + size > end;
  });
}

int load(const std::string& image, void** handle) {
  if (current == nullptr) return kNoContext;
  std::string copy = "/tmp/standin-acl-XXXXXX";
  ::close(::mkstemp(copy.data()));
  std::ofstream(copy) << image;
  void* library = ::dlopen(copy.c_str(), RTLD_NOW);
  ::unlink(copy.c_str());
  if (library == nullptr) return kBadParameter;
  *handle = own(Loaded{library, current});
  return 0;
}

template <std::size_t... kIndex>
void call(void* symbol, const Words& words, std::index_sequence<kIndex...> /*unused*/) {
  reinterpret_cast<void (*)(decltype(std::uint64_t{kIndex})...)>(symbol)(words[kIndex]...);
}

bool accepts(const Function& function, const Settings* config) {
  constexpr std::uint32_t kScheduleModes = 3;
  if (config != nullptr && config->items == nullptr) return false;
  if (find(config, kScheduleMode).value_or(0) >= kScheduleModes) return false;
#ifdef STANDIN_NEWER_CALLS
  return !has_extra_vector_cores() || !function.mixed || (find(config, kEngine) && find(config, kFirstBlock));
#else
  static_cast<void>(function);
  return config == nullptr || (config->count == 1 && find(config, kScheduleMode));
#endif
}

/// `words` are the runtime's own copy, and have room for all that a kernel may read.
int enqueue(const void* handle, std::uint32_t blocks, void* stream, const Settings* config,
            const Words* words) {
  const auto* function = static_cast<const Function*>(handle);
  if (function == nullptr || blocks == 0 || !accepts(*function, config)) return kBadParameter;
  if (current == nullptr) return kNoContext;
  // Where one launch starts both halves of a mixed kernel, its vector half stands for it.
  const bool on_vector =
      has_extra_vector_cores() ? find(config, kEngine) == 1U : function->vector_half != nullptr;
  void* symbol = on_vector ? function->vector_half : function->main;
  if (symbol == nullptr) return kBadParameter;
  const std::lock_guard lock(mutex);
  note("launch " + std::to_string(blocks) + text_of(config, " attribute "));
  streams[stream].emplace_back([=] { call(symbol, *words, std::make_index_sequence<kMostWords>()); });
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
int aclrtGetDevice(std::int32_t* device) {
  return *device = 0, current != nullptr ? 0 : kNoContext;
}

int aclrtMalloc(void** memory, std::size_t size, int /*policy*/) {
  constexpr std::size_t kCapacity = 1 << 30;
  if (size == 0) return kBadParameter;
  if (current == nullptr) return kNoContext;
  if (size > kCapacity) return kNoMemory;
  const std::lock_guard lock(mutex);
  note("malloc " + std::to_string(size));
  allocations[static_cast<char*>(*memory = std::malloc(size))] = size;
  return 0;
}

int aclrtFree(void* memory) {
  const std::lock_guard lock(mutex);
  if (allocations.erase(static_cast<char*>(memory)) == 0) return kBadParameter;
  return note("free"), std::free(memory), 0;
}

int aclrtMemcpy(void* to, std::size_t room, const void* from, std::size_t size, int kind) {
  if (to == nullptr || from == nullptr || size > room || (kind != 1 && kind != 2)) return kBadParameter;
  if (overruns(kind == 1 ? to : from, size)) return kBadParameter;
  return std::memcpy(to, from, size), 0;
}

int aclrtMemsetAsync(void* to, std::size_t room, std::int32_t byte, std::size_t size, void* stream) {
  if (to == nullptr || size > room || overruns(to, size)) return kBadParameter;
  const std::lock_guard lock(mutex);
  streams[stream].emplace_back([=] { std::memset(to, byte, size); });
  return 0;
}

int aclrtCreateStream(void** stream) {
  return note("create stream"), *stream = own(0), 0;
}

/// What the stream still holds is lost.
int aclrtDestroyStream(void* stream) {
  const std::lock_guard lock(mutex);
  return note("destroy stream"), streams.erase(stream), 0;
}

int aclrtSynchronizeStream(void* stream) {
  const std::lock_guard lock(mutex);
  for (const std::function<void()>& task : std::exchange(streams[stream], {})) task();
  return 0;
}

int aclrtBinaryLoadFromFile(const char* path, Settings* options, void** handle) {
  std::filesystem::path file = path;
  note("load file " + file.filename().string() + text_of(options, " option "));
  if (file.is_relative() || find(options, kMagic)) return kBadParameter;
  if (const auto mode = find(options, kCpuMode))
    return *mode > 1 ? kBadParameter : load(contents(file.replace_extension(".so")), handle);
  const std::string image = contents(file);
  const std::string sidecar = contents(file.replace_extension(".json"));
  if (has(sidecar, "debugOptions") && has(sidecar, "printf")) return kUnsupported;
  // This library holds both names too, so tests can load it as a binary.
  if (!has(image, ".ascend.meta") && !has(sidecar, "RT_DEV_BINARY_MAGIC")) return kBadParameter;
  return load(image, handle);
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

/// A mixed kernel is known by its bare name.
int aclrtBinaryGetFunction(void* handle, const char* name, void** function) {
  const auto symbol = [&](const char* suffix) {
    return ::dlsym(static_cast<Loaded*>(handle)->library, (name + std::string(suffix)).c_str());
  };
  const Function halves{symbol("_mix_aic"), symbol("_mix_aiv"), true};
  if (halves.main != nullptr || halves.vector_half != nullptr) return *function = own(halves), 0;
  if (symbol("") == nullptr) return kNoKernel;
  return *function = own(Function{symbol(""), nullptr, false}), 0;
}

/// Each thread has one list. It keeps a mixed kernel's first word for the sync address.
int aclrtKernelArgsInit(void* handle, void** list) {
  thread_local ArgumentList only;
  const auto* function = static_cast<const Function*>(handle);
  if (function == nullptr) return kBadParameter;
  only = {function, Words(function->mixed && has_sync_address() ? 1 : 0)};
  return *list = &only, 0;
}

/// Each parameter starts at a multiple of 8 bytes.
int aclrtKernelArgsAppend(void* handle, void* value, std::size_t size, void** parameter) {
  constexpr std::size_t kMostParameters = 128;
  auto& list = *static_cast<ArgumentList*>(handle);
  if (list.finished) return kUnsupported;
  if (value == nullptr || size == 0 || parameter == nullptr || ++list.appended > kMostParameters)
    return kBadParameter;
  const std::size_t start = list.words.size();
  list.words.resize(start + (size + 7) / 8);
  return *parameter = std::memcpy(&list.words[start], value, size), 0;
}

int aclrtKernelArgsFinalize(void* handle) {
  auto& list = *static_cast<ArgumentList*>(handle);
  list.words.push_back(kOverflowAddress);
  if (list.function->mixed && has_sync_address()) list.words[0] = kSyncAddress;
  return list.finished = true, 0;
}

int aclrtLaunchKernelWithConfig(void* function, std::uint32_t blocks, void* stream, Settings* config,
                                void* handle, void* reserved) {
  const auto* list = static_cast<const ArgumentList*>(handle);
  if (list == nullptr || !list->finished || reserved != nullptr) return kBadParameter;
  Words* words = own(list->words);
  words->resize(words->size() + kMostWords);
  return enqueue(function, blocks, stream, config, words);
}

#ifdef STANDIN_NEWER_CALLS
int aclrtGetDeviceInfo(std::uint32_t /*device*/, int attribute, std::int64_t* value) {
  constexpr int kAiCores = 101;
  constexpr int kVectorCores = 201;
  if (attribute != kAiCores && attribute != kVectorCores) return kBadParameter;
  return *value = attribute == kAiCores ? 8 : 7, 0;
}

int aclrtBinaryLoadFromData(const void* data, std::size_t size, const Settings* options, void** handle) {
  note("load data" + text_of(options, " option "));
  const std::string image(static_cast<const char*>(data), size);
  const auto magic = find(options, kMagic);
  if (const auto mode = find(options, kCpuMode)) return *mode != 2 ? kBadParameter : load(image, handle);
  const bool has_kind = magic ? *magic == 0x43554245 || *magic == 0x41494343 || *magic == 0x41415246
                              : has(image, ".ascend.meta");
  return has_kind ? load(image, handle) : kBadParameter;
}

int aclrtRegisterCpuFunc(void* handle, const char* symbol, const char* type, void** function) {
  note(std::string("register ") + type);
  return aclrtBinaryGetFunction(handle, symbol, function);
}

int aclrtGetHardwareSyncAddr(std::uint64_t* address) {
  return *address = kSyncAddress, has_sync_address() ? 0 : kUnsupported;
}

/// The bytes reach the kernel as they are.
int aclrtLaunchKernelWithHostArgs(void* function, std::uint32_t blocks, void* stream, Settings* config,
                                  void* data, std::size_t size, const std::uint32_t (*placeholders)[2],
                                  std::size_t count) {
  if (data == nullptr || size == 0 || (count != 0 && placeholders == nullptr)) return kBadParameter;
  Words* words = own(Words(size / 8 + kMostWords));
  std::memcpy(words->data(), data, size);
  for (std::size_t i = 0; i < count; ++i) {
    const auto [address_offset, data_offset] = placeholders[i];
    if (address_offset >= size || data_offset >= size) return kBadParameter;
    (*words)[address_offset / 8] = reinterpret_cast<std::uintptr_t>(words->data()) + data_offset;
  }
  return enqueue(function, blocks, stream, config, words);
}
#endif
}

// The real one is in libascend_dump.so. A stand-in kernel leaves a text at the start of its buffer.
namespace Adx {  // NOLINT(readability-identifier-naming)
// NOLINTNEXTLINE(readability-identifier-naming)
void AdumpPrintWorkSpace(const void* buffer, std::size_t size, void* /*stream*/, const char* op_type) {
  const auto* text = static_cast<const char*>(buffer);
  note(std::string(op_type) + " printed " + std::string(text, ::strnlen(text, size)) + " of " +
       std::to_string(size));
}
}  // namespace Adx
