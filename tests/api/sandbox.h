#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "kiln/session.h"

namespace kiln {

/// A folder with its own cache, and a compiler that logs each compile. A compile with the macro HOLD creates
/// the file "held", then waits for the file "go". One with DIE is killed.
class Sandbox : public testing::Test {
 protected:
  Sandbox() {
    if (::mkdtemp(folder.data()) == nullptr) throw std::runtime_error("cannot create " + folder);
    write("bin/cxx", R"(#!/bin/sh
case "$*" in *-###*|*" -E "*) ;; *" -c "*)
  echo "$*" >> logs/compiles
  case "$*" in
    *-DHOLD*) echo >> logs/held; until [ -e logs/go ]; do sleep 0.02; done ;;
    *-DDIE*) echo "last words" >&2; kill -9 $$ ;;
  esac ;;
esac
exec g++ "$@"
)");
    std::filesystem::permissions(path("bin/cxx"), std::filesystem::perms::owner_all);
    write("logs/compiles", "");
    options.environment.variables = {{"PATH", options.environment["PATH"]}, {"CXX", path("bin/cxx")}};
    options.cache_dir = path("cache");
    options.jobs = 4;
  }
  ~Sandbox() override { std::filesystem::remove_all(folder); }

  std::string path(const std::string& name) const { return folder + "/" + name; }

  void write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
    std::ofstream(path(name)) << text;
  }

  std::vector<std::string> lines_of(const std::string& name) const {
    std::vector<std::string> lines;
    std::ifstream file(path(name));
    for (std::string line; std::getline(file, line);) lines.push_back(line);
    return lines;
  }

  std::size_t compiles() const { return lines_of("logs/compiles").size(); }

  /// False if that many compiles are not being held within a minute.
  bool wait_until_held(std::size_t count = 1) const {
    for (int i = 0; i < 6000 && lines_of("logs/held").size() < count; ++i)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    return lines_of("logs/held").size() >= count;
  }
  void release() const { write("logs/go", ""); }

  std::string folder = std::filesystem::canonical(testing::TempDir()) / "kiln-test-XXXXXX";
  Options options;
};

/// The Error that `action` throws. The test fails if it throws none.
template <typename Action>
Error error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  throw std::logic_error("no kiln::Error was thrown");
}

}  // namespace kiln
