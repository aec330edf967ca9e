#pragma once

#include <memory>
#include <string>

namespace kiln::util {

/// A loaded library, with all its symbols bound. Copies share it, and the last one unloads it.
class SharedLibrary {
 public:
  SharedLibrary() = default;
  /// The loader searches for a `file` that names no folder. `flags` are further ones for dlopen.
  explicit SharedLibrary(const std::string& file, int flags = 0);

  /// Whether it was loaded. If not, `error` has the loader's own words.
  explicit operator bool() const { return handle_ != nullptr; }
  const std::string& error() const { return error_; }
  /// What dlopen gave.
  void* handle() const { return handle_; }
  /// Null if the library does not define `name`.
  void* find(const std::string& name) const;

 private:
  std::shared_ptr<void> library_;
  void* handle_ = nullptr;
  std::string error_;
};

}  // namespace kiln::util
