#include "plugin/plugins.h"

#include <set>

#include "kiln/plugin.h"
#include "kiln/value.h"
#include "support/file.h"
#include "support/install.h"
#include "support/shared_library.h"
#include "support/text.h"

namespace kiln {
namespace {

constexpr std::string_view kPrefix = "kiln-";
constexpr std::string_view kSuffix = ".so";

std::string file_name(std::string_view name) {
  return std::string(kPrefix).append(name).append(kSuffix);
}

}  // namespace

Plugins::Plugins(const Environment& environment)
    : folders_(search_path(environment, "KILN_PLUGIN_PATH", "lib/kiln")) {}

std::vector<std::string> Plugins::names() const {
  std::set<std::string> names;
  for (const std::string& folder : folders_) {
    for (const std::string& file : files_in(folder, file_name("*"))) {
      const std::string_view name = name_of(file);
      names.emplace(name.substr(kPrefix.size(), name.size() - kPrefix.size() - kSuffix.size()));
    }
  }
  return {names.begin(), names.end()};
}

std::vector<std::string> Plugins::names_with(const std::string& interface) const {
  std::vector<std::string> found;
  for (std::string& name : names()) {
    try {
      if (SharedLibrary(find_file(name), SharedLibrary::Unload::never).find("kiln_" + interface) != nullptr)
        found.push_back(std::move(name));
    } catch (const Error&) {
      // One that cannot be loaded offers nothing, and `kiln plugins` says why.
    }
  }
  return found;
}

std::string Plugins::suggest_plugin(const std::string& name, const std::string& interface) const {
  const std::vector<std::string> known = interface.empty() ? names() : names_with(interface);
  return suggest(name, {known.begin(), known.end()});
}

std::string Plugins::find_file(const std::string& name) const {
  for (const std::string& folder : folders_) {
    std::string file = join_path(folder, file_name(name));
    if (!contains(name, "/") && exists(file)) return file;
  }
  return {};
}

std::string Plugins::absence_of(const std::string& name) const {
  return file_name(name) + " is not in " + join(folders_, " or ");
}

std::string Plugins::file_of(const std::string& name, const Location& where,
                             const std::string& interface) const {
  if (std::string file = find_file(name); !file.empty()) return file;
  throw Error(ErrorKind::configuration, where,
              "no plugin '" + name + "': " + absence_of(name) + suggest_plugin(name, interface));
}

void Plugins::fail(const Location& where, const std::string& file, const std::string& cause) {
  throw Error(ErrorKind::configuration, where, "cannot use the plugin " + file + ": " + cause);
}

void* Plugins::instance(const std::string& name, const std::string& interface, int version,
                        void (*destroy)(void*), const Location& where) {
  const std::lock_guard lock(mutex_);
  if (const auto known = instances_.find({name, interface}); known != instances_.end())
    return known->second.get();

  const std::string file = file_of(name, where, interface);
  const PluginEntry* entry = nullptr;
  try {
    // An exception that a plugin threw may outlive us, and its destructor is the plugin's code.
    entry = static_cast<const PluginEntry*>(
        SharedLibrary(file, SharedLibrary::Unload::never).find("kiln_" + interface));
  } catch (const Error& error) {
    fail(where, file, error.what());
  }
  if (entry == nullptr) return nullptr;
  // An interface only ever grows at its end, so each earlier version is a part of this one.
  if (entry->interface_version < 1 || entry->interface_version > version) {
    fail(where, file,
         "it was built for version " + std::to_string(entry->interface_version) + " of " + interface +
             ", and this kiln has version " + std::to_string(version) +
             "; upgrade kiln, or rebuild it against this kiln's SDK");
  }
  if (entry->string_size != static_cast<int>(sizeof(std::string))) {
    fail(where, file, "it was built for another C++ library ABI; check _GLIBCXX_USE_CXX11_ABI");
  }
  return (instances_[{name, interface}] = std::shared_ptr<void>(entry->create(), destroy)).get();
}

}  // namespace kiln
