// Lets the end-to-end suites use the JIT. Each argument sets a field, as in "soc=host" or "D=NAME=1", or is
// "get", which prints what the kernel makes of 3, or the error, once for each thread. "compile" prints the
// size of the binary instead.

#include <iostream>
#include <optional>

#include "kiln/jit.h"

namespace {

std::string outcome_of(const kiln::Jit& jit, const kiln::JitRequest& request) {
  try {
    return std::to_string(jit.get(request).as<int(int)>()(3));
  } catch (const kiln::Error& error) {
    std::cerr << error.what() << "\n" << error.output();
    return std::string(to_string(error.kind()));
  }
}

void get(const kiln::Jit& jit, const kiln::JitRequest& request, int threads) {
  std::vector<std::future<std::string>> outcomes(threads);
  for (auto& outcome : outcomes)
    outcome = std::async(std::launch::async, [&] { return outcome_of(jit, request); });
  for (auto& outcome : outcomes) std::cout << outcome.get() << "\n";
}

void compile(const kiln::Jit& jit, const kiln::PreparedRequest& request) {
  try {
    std::cout << jit.compile(request).bytes().size() << "\n";
  } catch (const kiln::Error& error) {
    std::cerr << error.what() << "\n";
    std::cout << to_string(error.kind()) << "\n";
  }
}

}  // namespace

int main(int argc, char** argv) {
  kiln::Options options;
  options.on_event = [](const kiln::Event& event) {
    if (event.kind == kiln::Event::Kind::warning) std::cerr << "warning: " << event.text << "\n";
  };
  kiln::JitOptions jit_options;
  std::optional<kiln::Jit> jit;
  kiln::JitRequest request;
  kiln::Linkage linkage{{"*"}};
  int threads = 1;
  const std::map<std::string, std::string*> texts = {{"source", &request.source},
                                                     {"text", &request.source_text},
                                                     {"soc", &request.soc},
                                                     {"preset", &request.preset},
                                                     {"toolchain", &request.toolchain}};
  for (const std::string& word : std::vector<std::string>(argv + 1, argv + argc)) {
    const std::string name = word.substr(0, word.find('='));
    const std::string value = word.substr(word.find('=') + 1);
    if (name == "get") {
      if (!jit) jit.emplace(kiln::Session(options), jit_options);
      get(*jit, request, threads);
    } else if (name == "compile") {
      compile(kiln::Jit(kiln::Session(options), jit_options), {request, linkage});
    } else if (name == "library") {
      linkage.libraries.push_back(value);
    } else if (name == "D") {
      request.defines[value.substr(0, value.find('='))] = value.substr(value.find('=') + 1);
    } else if (name == "I") {
      request.include_dirs.push_back(value);
    } else if (name == "option") {
      request.options.push_back(value);
    } else if (name == "type") {
      request.kernel_type = static_cast<kiln::JitRequest::KernelType>(std::stoi(value));
    } else if (name == "bundle") {
      jit_options.bundles.push_back(value);
    } else if (name == "threads") {
      threads = std::stoi(value);
    } else {
      *texts.at(name) = value;
    }
  }
}
