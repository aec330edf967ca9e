#include "host/key_archive.h"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <unordered_map>

#include "host/object_file.h"
#include "kiln/error.h"
#include "util/text.h"

namespace kiln::host {
namespace {

using Symbol = ObjectFile::Symbol;

/// Compilers put helpers of their own in groups, and count on there being one of each. So does libc++ for the
/// name of a type.
bool must_stay_single(const std::string& name) {
  if (boost::starts_with(name, "_Z")) return boost::starts_with(name, "_ZTS");
  return name.empty() || boost::starts_with(name, "__") || name.find('.') != std::string::npos;
}

std::string demangled(const std::string& name) {
  if (!boost::starts_with(name, "_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : name;
}

class SharedVariables {
 public:
  void add(const ObjectFile& object, const Symbol& variable, const std::string& key) {
    const First own{key, variable.size, std::string(variable.initial_value), object.addresses_in(variable)};
    const First& first = known_.try_emplace(variable.name, own).first->second;
    const auto may_be_equal = [](const auto& a, const auto& b) {
      return a.first == b.first && (a.second == b.second || a.second.empty() || b.second.empty());
    };
    if (first.size == own.size && first.value == own.value &&
        std::equal(first.addresses.begin(), first.addresses.end(), own.addresses.begin(), own.addresses.end(),
                   may_be_equal))
      return;
    throw Error(
        ErrorKind::link,
        "keys " + first.key + " and " + key + " share the variable '" + demangled(variable.name) +
            "', but give it different sizes or values; make it constexpr, or put it in an unnamed namespace");
  }

 private:
  struct First {
    std::string key;
    std::uint64_t size;
    std::string value;
    std::map<std::uint64_t, std::string> addresses;
  };

  std::unordered_map<std::string, First> known_;
};

std::string with_own_copies(const std::string& image, const std::string& key, SharedVariables& variables) {
  if (!ObjectFile::can_read(image)) return image;
  ObjectFile object(image);
  // Demanglers and debuggers take such a suffix for a clone of the function.
  const auto rename = [&](const Symbol& symbol) { object.rename(symbol, symbol.name + ".key." + key); };
  for (const Symbol& data : object.weak_data()) variables.add(object, data, key);
  for (const auto& [name, definitions] : object.groups()) {
    if (must_stay_single(name.name)) continue;
    const auto variable = std::find_if(definitions.begin(), definitions.end(),
                                       [](const Symbol& symbol) { return symbol.is_variable; });
    if (variable != definitions.end()) {
      variables.add(object, *variable, key);
      continue;
    }
    if (name.is_local) rename(name);
    std::for_each(definitions.begin(), definitions.end(), rename);
  }
  return std::move(object).image();
}

void add_member(std::string& archive, const std::string& name, const std::string& contents) {
  std::array<char, 61> header{};
  std::snprintf(header.data(), header.size(), "%-16.16s%-12d%-6d%-6d%-8d%-10.10s`\n", name.c_str(), 0, 0, 0,
                644, std::to_string(contents.size()).c_str());
  archive.append(header.data()).append(contents).append(contents.size() % 2, '\n');
}

}  // namespace

std::string object_of_key(std::uint64_t key, const std::string& object) {
  SharedVariables unchecked;
  return with_own_copies(object, std::to_string(key), unchecked);
}

std::string archive_of_keys(const std::vector<std::uint64_t>& keys, const std::vector<std::string>& objects) {
  SharedVariables variables;
  std::string long_names;
  std::string members;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const std::string key = std::to_string(keys[i]);
    add_member(members, "/" + std::to_string(long_names.size()), with_own_copies(objects[i], key, variables));
    long_names += "key_" + key + ".o/\n";
  }
  std::string archive = "!<arch>\n";
  add_member(archive, "//", long_names.append(long_names.size() % 2, '\n'));
  return archive + members;
}

}  // namespace kiln::host
