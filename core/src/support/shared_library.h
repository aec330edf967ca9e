#pragma once

#include <memory>
#include <string>

namespace kiln {

/// A loaded library. Copies share it, and the last one unloads it.
class SharedLibrary {
 public:
  enum class Unload { when_unused, never };

  /// Throws an io Error with the loader's own words.
  SharedLibrary(const std::string& file, Unload unload);

  /// Null if the library does not define `name`.
  void* find(const std::string& name) const;
  /// The name by which the loader knows it beside its file's; empty if it has none.
  std::string soname() const;
  /// The file that its code comes from, as /proc names it: with " (deleted)" once that has been replaced.
  std::string mapped_file() const;

 private:
  std::shared_ptr<void> library_;
};

/// The real path of the program or library that holds kiln's code.
std::string own_binary();

}  // namespace kiln
