#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <thread>

#include "kiln/binary_registry.h"
#include "kiln/operator_compiler.h"
#include "kiln/specializer.h"

namespace kiln::test {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

template <typename T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// The message of the Error that `action` throws.
inline std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "nothing was thrown";
}

inline int count(const std::string& text, const std::string& part) {
  int found = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++found;
  return found;
}

inline void in_threads(int number, const std::function<void(int)>& work) {
  std::vector<std::thread> threads(number);
  for (int i = 0; i < number; ++i) threads[i] = std::thread([&work, i] { EXPECT_NO_THROW(work(i)); });
  for (std::thread& thread : threads) thread.join();
}

/// A folder with a cache of its own, and sessions whose commands and warnings are recorded.
class Workspace : public testing::Test {
 protected:
  Workspace() {
    std::string name = fs::temp_directory_path() / "kiln-test-XXXXXX";
    root = fs::canonical(::mkdtemp(name.data()));
    options.environment.variables = {{"PATH", options.environment["PATH"]}};
    options.cache_dir = path("cache");
    options.on_event = [this](const Event& event) {
      if (event.kind == Event::Kind::started) commands += event.text + "\n";
      if (event.kind == Event::Kind::warning) warnings += event.text + "\n";
    };
  }
  ~Workspace() override { fs::remove_all(root); }

  Session session() const { return Session(options); }
  std::string path(const std::string& name) const { return root / name; }
  Project project() const { return Project::load(root); }
  std::string take_commands() { return std::exchange(commands, {}); }

  std::string write(const std::string& name, const std::string& text) const {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
    return path(name);
  }

  std::string read(const std::string& name) const {
    std::ifstream file(root / name);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  Report build(const std::string& soc, const std::string& layout = "") const {
    Report report = session().build(project(), {{soc}, {}, "", path("out"), layout});
    for (const Report::Failure& failure : report.failures) throw failure.error;
    return report;
  }

  /// The vendor's code for a request; 0 if it succeeds.
  int code_of(const Specializer& specializer, const SpecializeRequest& request,
              const std::string& output = "k.so") {
    try {
      specializer.specialize(request, path(output));
      return 0;
    } catch (const SpecializeError& error) {
      message = error.what();
      return error.code();
    }
  }

  fs::path root;
  Options options;
  std::string commands;
  std::string warnings;
  std::string message;  ///< Of the last failed specialization.
};

}  // namespace kiln::test
