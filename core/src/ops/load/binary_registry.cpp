#include "kiln/binary_registry.h"

#include <map>
#include <mutex>

#include "engine/platform.h"
#include "kiln/runtime_plugin.h"
#include "ops/load/launch_check.h"
#include "support/file.h"
#include "support/text.h"

namespace kiln {
namespace {

/// A runtime, with all that it refers to.
struct Device {
  Device(const Session& session, const std::string& soc)
      : platform(session, soc),
        runtime(platform.plugin<RuntimePlugin>("runtime").open(platform.profile.values(),
                                                               platform.engine->environment())) {}

  const Platform platform;
  const std::unique_ptr<const Runtime> runtime;
};

using Contents = std::shared_ptr<const BinarySource>;

Contents read(BinarySource source) {
  if (!source.bytes.empty()) {
    source.file.clear();
  } else {
    source.file = normal_path(absolute_path(source.file));
    source.bytes = read_file(source.file);
    if (source.bytes.empty()) throw Error(ErrorKind::io, "cannot load " + source.file + ": it is empty");
  }
  if (source.name.empty()) source.name = source.file.empty() ? Digest::of(source.bytes).hex() : source.file;
  return std::make_shared<const BinarySource>(std::move(source));
}

bool same(const BinarySource& a, const BinarySource& b) {
  return &a == &b || (a.kind == b.kind && a.bytes == b.bytes);
}

}  // namespace

/// One binary in one context.
class Image {
 public:
  Image(std::shared_ptr<const Device> owner, void* context, Contents contents)
      : device(std::move(owner)), source(std::move(contents)), context_(context) {
    try {
      handle_ = device->runtime->load(*source);
    } catch (const Error& error) {
      throw Error(error.kind(), "cannot load " + source->name + ": " + error.what());
    }
  }
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;

  ~Image() {
    const std::string failure = close();
    const EventSink sink = device->platform.current_engine().sink_for({});
    if (!failure.empty() && sink) sink({Event::Kind::warning, "", failure});
  }

  void* handle() const { return handle_; }

  /// Returns what went wrong, if anything did.
  std::string close() {
    try {
      if (handle_ != nullptr) device->runtime->unload(context_, std::exchange(handle_, nullptr));
      return {};
    } catch (const Error& error) {
      return "cannot unload " + source->name + ": " + error.what();
    }
  }

  const std::shared_ptr<const Device> device;
  const Contents source;

 private:
  void* context_;
  void* handle_ = nullptr;
};

struct BinaryRegistry::State {
  /// Has a lock of its own, so that one slow load holds up no other.
  struct Slot {
    std::mutex mutex;
    std::shared_ptr<Image> image;
  };
  using Key = std::pair<std::string, void*>;  ///< The name and the context.

  std::shared_ptr<Slot> slot(const Key& key) {
    const std::lock_guard lock(mutex);
    std::shared_ptr<Slot>& found = slots[key];
    if (!found) found = std::make_shared<Slot>();
    return found;
  }

  /// What another context loaded under this name, else an installed file, else the provider's bytes.
  Contents find(BinarySource wanted) {
    {
      const std::lock_guard lock(mutex);
      const auto earlier = contents.find(wanted.name);
      if (Contents known = earlier == contents.end() ? nullptr : earlier->second.lock()) return known;
    }
    std::vector<std::string> places = device->runtime->search_folders();
    for (const std::string& folder : places) {
      wanted.file = join_path(folder, wanted.name);

      if (is_file(wanted.file)) return read(std::move(wanted));
    }
    wanted.bytes = provider ? provider(wanted.name).value_or("") : "";
    if (!wanted.bytes.empty()) return read(std::move(wanted));
    places.insert(places.begin(), "the binaries loaded so far");
    throw Error(ErrorKind::io, "cannot find the binary '" + wanted.name + "' in " + join(places, ", ") +
                                   (provider ? ", and the provider does not have it" : "; give its file"));
  }

  /// Takes the slots from `first` to `last` out of the table, and reports every failure to unload.
  template <typename Iterator>
  void unload(std::unique_lock<std::mutex> lock, Iterator first, Iterator last) {
    const std::vector<std::pair<Key, std::shared_ptr<Slot>>> removed(first, last);
    slots.erase(first, last);
    lock.unlock();
    std::vector<std::string> failures;
    for (const auto& [key, slot] : removed) {
      const std::lock_guard slot_lock(slot->mutex);
      const std::shared_ptr<Image> image = std::move(slot->image);
      // Taking a reference, unlike reading the count, orders the unload after other threads' last uses.
      if (!image || std::shared_ptr(image).use_count() > 2) continue;
      if (std::string failure = image->close(); !failure.empty()) failures.push_back(std::move(failure));
    }
    if (!failures.empty()) throw Error(ErrorKind::io, join(failures, "\n"));
  }

  std::shared_ptr<const Device> device;
  Provider provider;
  std::mutex mutex;
  std::map<Key, std::shared_ptr<Slot>> slots;
  std::map<std::string, std::weak_ptr<const BinarySource>> contents;  ///< The latest under each name.
};

BinaryRegistry::BinaryRegistry(const Session& session, const std::string& soc, Provider provider)
    : state_(std::make_shared<State>()) {
  state_->device = std::make_shared<const Device>(session, soc);
  state_->provider = std::move(provider);
}

bool BinaryRegistry::has_handles() const {
  return state_->device->runtime->has_handles();
}

LoadedBinary BinaryRegistry::load(const BinarySource& source) const {
  const bool by_name = source.bytes.empty() && source.file.empty();
  if (by_name && (source.name.empty() || contains(source.name, "/") || source.name == "..")) {
    throw Error(ErrorKind::configuration,
                "cannot load '" + source.name + "': give a binary's bytes, its file, or a name without '/'");
  }
  Contents contents = by_name ? nullptr : read(source);
  void* const context = state_->device->runtime->context();
  const std::shared_ptr<State::Slot> slot = state_->slot({by_name ? source.name : contents->name, context});
  const std::lock_guard slot_lock(slot->mutex);
  if (!slot->image || (contents && !same(*contents, *slot->image->source))) {
    if (!contents) contents = state_->find(source);
    slot->image = std::make_shared<Image>(state_->device, context, contents);
    const std::lock_guard lock(state_->mutex);
    state_->contents[contents->name] = contents;
  }
  LoadedBinary binary;
  binary.image_ = slot->image;
  return binary;
}

void BinaryRegistry::unload(const std::string& name) const {
  void* const context = state_->device->runtime->context();
  std::unique_lock lock(state_->mutex);
  const auto [first, last] = state_->slots.equal_range({name, context});
  if (first == last)
    throw Error(ErrorKind::configuration, "no binary named '" + name + "' is loaded in this context");
  state_->contents.erase(name);
  state_->unload(std::move(lock), first, last);
}

void BinaryRegistry::unload_all() const {
  std::unique_lock lock(state_->mutex);
  state_->contents.clear();
  state_->unload(std::move(lock), state_->slots.begin(), state_->slots.end());
}

const std::string& LoadedBinary::name() const {
  return image_->source->name;
}

void* LoadedBinary::handle() const {
  return image_->handle();
}

KernelFunction LoadedBinary::function(const std::string& name, const std::string& op_type) const {
  KernelFunction function;
  function.image_ = image_;
  try {
    function.handle_ = image_->device->runtime->find(handle(), name, op_type);
  } catch (const Error& error) {
    throw Error(error.kind(), "cannot find '" + name + "' in " + this->name() + ": " + error.what());
  }
  return function;
}

void check_launch(const std::vector<Argument>& arguments, std::uint32_t blocks) {
  if (blocks == 0) throw Error(ErrorKind::configuration, "a launch needs at least one block");
  for (const Argument& argument : arguments) {
    const bool on_host =
        argument.kind == Argument::Kind::host_input || argument.kind == Argument::Kind::host_output;
    if (on_host && (argument.host == nullptr || argument.size == 0)) {
      throw Error(ErrorKind::configuration, "argument " + std::to_string(&argument - arguments.data()) +
                                                " is in host memory, so it needs an address and a size");
    }
  }
}

void KernelFunction::launch(const std::vector<Argument>& arguments, std::uint32_t blocks,
                            void* stream) const {
  if (!image_) throw Error(ErrorKind::configuration, "get the function from a LoadedBinary before a launch");
  check_launch(arguments, blocks);
  image_->device->runtime->launch(handle_, arguments, blocks, stream);
}

}  // namespace kiln
