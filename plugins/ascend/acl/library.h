#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "cann/installed_library.h"

namespace kiln::acl {

struct LoadOption {
  enum Type : std::uint32_t { magic = 2, cpu_mode = 3 };

  Type type;
  std::uint32_t value[4];
};

struct LoadOptions {
  LoadOption* items;
  std::size_t count;
};

struct LaunchAttribute {
  enum Id : std::uint32_t { schedule_mode = 1, local_memory_size = 2, engine = 3, first_block = 4 };

  Id id;
  std::uint32_t value[4];
};

struct LaunchConfig {
  LaunchAttribute* items;
  std::size_t count;
};

enum class Engine : std::uint32_t { ai_core, vector_core };
enum class Direction { to_device = 1, to_host = 2 };
enum class DeviceAttribute { ai_cores = 101, vector_cores = 201 };

/// Asks the runtime to put the device address of the data at one offset into the word at the other.
struct Placeholder {
  std::uint32_t address_offset;
  std::uint32_t data_offset;
};

/// The vendor's runtime library. It is opened when needed and never closed, so kiln builds without it.
class Library {
 public:
  /// Throws Error if there is none.
  explicit Library(const Environment& environment);

  /// A function that returns a status. One that an older release lacks is false, and throws if it is called.
  template <typename... Parameters>
  class Call {
   public:
    Call(const Library* library, const char* name)
        : library_(library),
          name_(name),
          function_(reinterpret_cast<int (*)(Parameters...)>(library->find(name))) {}

    explicit operator bool() const { return function_ != nullptr; }
    void require() const {
      if (function_ == nullptr) library_->fail_missing(name_);
    }
    /// Throws Error unless it succeeds.
    void operator()(Parameters... arguments) const {
      require();
      if (const int status = function_(arguments...)) library_->fail(name_, status);
    }

   private:
    const Library* library_;
    const char* name_;
    int (*function_)(Parameters...);
  };

  /// Null if the library lacks `name`.
  void* find(const char* name) const;
  /// What a function with no parameters says; empty if it is missing or says nothing.
  std::string ask(const char* name) const;
  [[noreturn]] void fail_missing(const char* name) const;

 private:
  [[noreturn]] void fail(const char* name, int status) const;

  cann::InstalledLibrary installed_;
};

/// The calls that kiln makes. Every handle is a void*.
struct Api : Library {
  using Library::Library;
  using Size = std::size_t;

  Call<void**> get_context{this, "aclrtGetCurrentContext"};
  Call<void*> set_context{this, "aclrtSetCurrentContext"};
  Call<std::int32_t*> get_device{this, "aclrtGetDevice"};
  Call<void**> create_stream{this, "aclrtCreateStream"};
  Call<void*> destroy_stream{this, "aclrtDestroyStream"};
  Call<void*> synchronize{this, "aclrtSynchronizeStream"};
  Call<void**, Size, int> allocate{this, "aclrtMalloc"};
  Call<void*> free{this, "aclrtFree"};
  Call<void*, Size, const void*, Size, Direction> copy{this, "aclrtMemcpy"};
  Call<void*, Size, std::int32_t, Size, void*> set_memory{this, "aclrtMemsetAsync"};
  Call<const char*, LoadOptions*, void**> load_file{this, "aclrtBinaryLoadFromFile"};
  Call<void*, void**> load_binary{this, "aclrtBinaryLoad"};
  Call<void*> destroy_binary{this, "aclrtDestroyBinary"};
  Call<void*> unload{this, "aclrtBinaryUnLoad"};
  Call<void*, const char*, void**> get_function{this, "aclrtBinaryGetFunction"};
  Call<void*, void**> start_arguments{this, "aclrtKernelArgsInit"};
  Call<void*, void*, Size, void**> append_argument{this, "aclrtKernelArgsAppend"};
  Call<void*> finish_arguments{this, "aclrtKernelArgsFinalize"};
  Call<void*, std::uint32_t, void*, LaunchConfig*, void*, void*> launch{this, "aclrtLaunchKernelWithConfig"};

  // CANN 8.1 has none of these.
  Call<const void*, Size, const LoadOptions*, void**> load_data{this, "aclrtBinaryLoadFromData"};
  Call<void*, const char*, const char*, void**> register_cpu_function{this, "aclrtRegisterCpuFunc"};
  Call<void*, std::uint32_t, void*, LaunchConfig*, void*, Size, Placeholder*, Size>
      launch_with_host_arguments{this, "aclrtLaunchKernelWithHostArgs"};
  Call<void**> get_sync_address{this, "aclrtGetHardwareSyncAddr"};
  Call<std::uint32_t, DeviceAttribute, std::int64_t*> get_device_info{this, "aclrtGetDeviceInfo"};
};

}  // namespace kiln::acl
