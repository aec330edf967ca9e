#include "ascend/acl/launch.h"

#include <algorithm>
#include <boost/align/align_up.hpp>
#include <cstring>
#include <limits>
#include <utility>

namespace kiln::acl {
namespace {

using boost::alignment::align_up;
using Kind = Argument::Kind;
using VectorCores = LaunchSettings::VectorCores;

constexpr std::size_t kWordSize = sizeof(std::uint64_t);

bool is_on_host(const Argument& argument) {
  return argument.kind == Kind::host_input || argument.kind == Kind::host_output;
}

std::uint32_t read_attribute(const Value& value, std::uint32_t largest) {
  if (!value) return 0;
  if (value.number() > largest) value.fail("'" + value.key() + "' is past " + std::to_string(largest));
  return static_cast<std::uint32_t>(value.number());
}

/// One launch, with the copies of host memory and the stream that it needs.
class Launch {
 public:
  Launch(const Api& api, void* function, void* stream, const LaunchSettings& settings)
      : api_(api), function_(function), stream_(stream), settings_(settings) {}

  void run(const std::vector<Argument>& arguments, std::uint32_t blocks) {
    pack(arguments);
    if (settings_.vector_cores == VectorCores::idle) {
      enqueue(stream_, blocks, Engine::ai_core, 0);
    } else {
      enqueue_on_both_engines(blocks);
    }
    if (!copies_.empty()) api_.synchronize(stream_);
    for (const auto& [argument, device] : copies_) {
      if (argument->kind == Kind::host_output)
        api_.copy(argument->host, argument->size, device, argument->size, Direction::to_host);
    }
  }

  void release() {
    if (vector_stream_ != nullptr) api_.destroy_stream(std::exchange(vector_stream_, nullptr));
    for (const auto& [argument, device] : std::exchange(copies_, {})) api_.free(device);
  }

 private:
  /// Small inputs travel with the launch, which then need not wait to free them.
  bool can_carry(const std::vector<Argument>& arguments) const {
    constexpr std::size_t kMostCarried = 16 << 10;
    std::size_t size = 0;
    for (const Argument& argument : arguments) {
      if (argument.kind == Kind::host_output) return false;
      if (argument.kind == Kind::host_input) size += argument.size;
    }
    return api_.launch_with_host_arguments && size <= kMostCarried;
  }

  /// Lays the parameters out as the vendor's launch stubs do: each at its own alignment, but at least 4.
  void pack(const std::vector<Argument>& arguments) {
    const bool carries = can_carry(arguments);
    std::vector<std::pair<std::uint32_t, const Argument*>> carried;
    for (const Argument& argument : arguments) {
      // An argument list keeps a mixed kernel's first word for this address, and fills it in.
      if (argument.kind == Kind::sync_address && &argument == arguments.data() &&
          !api_.launch_with_host_arguments)
        continue;
      const bool is_narrow =
          argument.kind == Kind::word && (argument.size == 1 || argument.size == 2 || argument.size == 4);
      const std::uint64_t word = carries && is_on_host(argument) ? 0 : word_of(argument);
      const std::uint32_t offset = is_narrow ? append(&word, argument.size, 4) : append(&word, kWordSize);
      if (carries && is_on_host(argument)) carried.emplace_back(offset, &argument);
    }
    for (const auto& [offset, argument] : carried)
      placeholders_.push_back({offset, append(argument->host, argument->size)});
    // The runtime refuses a launch with no bytes.
    bytes_.resize(arguments.empty() ? kWordSize : align_up(bytes_.size(), kWordSize));
  }

  std::uint32_t append(const void* data, std::size_t size, std::size_t alignment = kWordSize) {
    const std::size_t offset = align_up(bytes_.size(), alignment);
    bytes_.resize(offset + size);
    std::memcpy(&bytes_[offset], data, size);
    return static_cast<std::uint32_t>(offset);
  }

  std::uint64_t word_of(const Argument& argument) {
    if (argument.kind == Kind::word) return argument.word;
    void* address = nullptr;
    if (argument.kind == Kind::sync_address) {
      api_.get_sync_address(&address);
    } else {
      api_.allocate(&address, argument.size, 0);
      copies_.emplace_back(&argument, address);
      api_.copy(address, argument.size, argument.host, argument.size, Direction::to_device);
    }
    return Argument::address(address).word;
  }

  std::vector<LaunchAttribute> attributes_for(Engine engine, std::uint32_t first_block) const {
    std::vector<LaunchAttribute> attributes;
    if (settings_.schedule_mode != 0)
      attributes.push_back({LaunchAttribute::schedule_mode, {settings_.schedule_mode}});
    if (settings_.local_memory_size != 0) {
      api_.launch_with_host_arguments.require();
      attributes.push_back({LaunchAttribute::local_memory_size, {settings_.local_memory_size}});
    }
    // Such a chip refuses any kernel that was built as a mixed one without these two.
    if (settings_.has_extra_vector_cores && api_.launch_with_host_arguments) {
      attributes.push_back({LaunchAttribute::engine, {static_cast<std::uint32_t>(engine)}});
      attributes.push_back({LaunchAttribute::first_block, {first_block}});
    }
    return attributes;
  }

  void enqueue(void* stream, std::uint32_t blocks, Engine engine, std::uint32_t first_block) {
    std::vector<LaunchAttribute> attributes = attributes_for(engine, first_block);
    LaunchConfig config{attributes.data(), attributes.size()};
    LaunchConfig* const given = attributes.empty() ? nullptr : &config;
    // This call passes the bytes as they are, where an argument list adds words by rules of its own.
    if (api_.launch_with_host_arguments) {
      return api_.launch_with_host_arguments(function_, blocks, stream, given, bytes_.data(), bytes_.size(),
                                             placeholders_.data(), placeholders_.size());
    }
    void* list = nullptr;
    api_.start_arguments(function_, &list);
    for (std::size_t offset = 0; offset < bytes_.size(); offset += kWordSize) {
      void* parameter = nullptr;
      api_.append_argument(list, &bytes_[offset], kWordSize, &parameter);
    }
    api_.finish_arguments(list);
    api_.launch(function_, blocks, stream, given, list, nullptr);
  }

  std::uint64_t count_cores(DeviceAttribute kind) const {
    std::int32_t device = 0;
    std::int64_t count = 0;
    api_.get_device(&device);
    api_.get_device_info(static_cast<std::uint32_t>(device), kind, &count);
    if (count <= 0)
      throw Error(ErrorKind::io, "the device lacks a kind of core that this mixed kernel needs");
    return static_cast<std::uint64_t>(count);
  }

  /// Divides the blocks as the vendor's executor does. The halves may wait for each other, so each has a
  /// stream.
  void enqueue_on_both_engines(std::uint32_t blocks) {
    api_.launch_with_host_arguments.require();
    const std::uint64_t vector_cores = count_cores(DeviceAttribute::vector_cores);
    std::uint32_t ai_blocks = blocks;
    auto vector_blocks = static_cast<std::uint32_t>(vector_cores);
    const bool shares = settings_.vector_cores == VectorCores::shared_blocks;
    if (shares) {
      const std::uint64_t ai_cores = count_cores(DeviceAttribute::ai_cores);
      const std::uint64_t cores = ai_cores + vector_cores;
      const std::uint64_t share = std::max(ai_cores, (blocks * ai_cores + cores - 1) / cores);
      if (blocks <= share) return enqueue(stream_, blocks, Engine::ai_core, 0);
      ai_blocks = static_cast<std::uint32_t>(share);
      vector_blocks = blocks - ai_blocks;
    }
    api_.create_stream(&vector_stream_);
    api_.synchronize(stream_);
    enqueue(stream_, ai_blocks, Engine::ai_core, 0);
    enqueue(vector_stream_, vector_blocks, Engine::vector_core, shares ? ai_blocks : 0);
    api_.synchronize(vector_stream_);
  }

  const Api& api_;
  void* const function_;
  void* const stream_;
  const LaunchSettings& settings_;
  std::vector<char> bytes_;
  std::vector<Placeholder> placeholders_;
  std::vector<std::pair<const Argument*, void*>> copies_;
  void* vector_stream_ = nullptr;
};

}  // namespace

LaunchSettings::LaunchSettings(const Value& values, const Value& attributes)
    : has_extra_vector_cores(values["extra_vector_cores"] && values["extra_vector_cores"].boolean()),
      schedule_mode(read_attribute(attributes["schedule_mode"], std::numeric_limits<std::uint8_t>::max())),
      local_memory_size(
          read_attribute(attributes["local_memory_size"], std::numeric_limits<std::uint32_t>::max())) {
  attributes.expect_keys({"schedule_mode", "local_memory_size", "vector_cores"});
  if (const Value& choice = attributes["vector_cores"])
    vector_cores = static_cast<VectorCores>(choice.choice({"idle", "own_blocks", "shared_blocks"}));
  has_extra_vector_cores = has_extra_vector_cores || vector_cores != VectorCores::idle;
}

void launch(const Api& api, void* function, const std::vector<Argument>& arguments, std::uint32_t blocks,
            void* stream, const LaunchSettings& settings) {
  Launch launch(api, function, stream, settings);
  try {
    launch.run(arguments, blocks);
  } catch (const Error&) {
    launch.release();
    throw;
  }
  launch.release();
}

}  // namespace kiln::acl
