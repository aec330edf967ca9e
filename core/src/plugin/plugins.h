#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "kiln/environment.h"
#include "kiln/error.h"

namespace kiln {

/// Loads plugins when they are first asked for, from KILN_PLUGIN_PATH and then from kiln's install.
/// Thread-safe.
class Plugins {
 public:
  explicit Plugins(const Environment& environment);

  /// The plugin `name` as an Interface. Throws a configuration Error, at `where`, that names the file and the
  /// cause.
  template <typename Interface>
  const Interface& get(const std::string& name, const Location& where = {}) {
    const Interface* found = find<Interface>(name, where);
    if (found == nullptr) {
      fail(where, find_file(name),
           std::string("it has no ") + Interface::kName + suggest_plugin(name, Interface::kName));
    }
    return *found;
  }

  /// As `get`, but null for a sound plugin that serves other interfaces.
  template <typename Interface>
  const Interface* find(const std::string& name, const Location& where = {}) {
    const auto destroy = [](void* object) { delete static_cast<Interface*>(object); };
    return static_cast<const Interface*>(
        instance(name, Interface::kName, Interface::kVersion, destroy, where));
  }

  std::vector<std::string> names() const;
  /// Those that offer the interface of this name. It loads them all.
  std::vector<std::string> names_with(const std::string& interface) const;
  /// Empty if there is none.
  std::string find_file(const std::string& name) const;
  /// Says where the plugin `name` was sought.
  std::string absence_of(const std::string& name) const;
  /// Throws a configuration Error if there is none, which suggests one that has `interface`, or else any.
  std::string file_of(const std::string& name, const Location& where = {},
                      const std::string& interface = {}) const;

 private:
  std::string suggest_plugin(const std::string& name, const std::string& interface) const;
  [[noreturn]] static void fail(const Location& where, const std::string& file, const std::string& cause);
  void* instance(const std::string& name, const std::string& interface, int version, void (*destroy)(void*),
                 const Location& where);

  std::vector<std::string> folders_;
  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, std::shared_ptr<void>> instances_;
};

}  // namespace kiln
