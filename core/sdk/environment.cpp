#include "kiln/environment.h"

#include <unistd.h>

#include <filesystem>

#include "sdk/made_once.h"

namespace kiln {
namespace {

std::optional<std::string> if_executable(const std::filesystem::path& file) {
  std::error_code ignored;
  if (::access(file.c_str(), X_OK) != 0 || std::filesystem::is_directory(file, ignored)) return std::nullopt;
  return std::filesystem::absolute(file).string();
}

}  // namespace

Environment Environment::current() {
  Environment environment;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos) {
      environment.variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return environment;
}

const std::string& Environment::operator[](std::string_view name) const {
  static MadeOnce<std::string> unset;
  const auto found = variables.find(name);
  return found == variables.end() ? unset.get() : found->second;
}

std::optional<std::string> Environment::find_program(std::string_view name) const {
  if (name.find('/') != std::string_view::npos) return if_executable(name);
  std::string_view folders =
      variables.count("PATH") != 0 ? std::string_view((*this)["PATH"]) : "/usr/bin:/bin";
  while (!folders.empty()) {
    const std::string_view folder = folders.substr(0, folders.find(':'));
    if (auto found = if_executable(std::filesystem::path(folder) / name)) return found;
    folders.remove_prefix(std::min(folders.size(), folder.size() + 1));
  }
  return std::nullopt;
}

}  // namespace kiln
