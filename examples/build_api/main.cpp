// Describes a project in code, plans it and builds it. Run it in this folder: build_api_example [OUTPUT_DIR]

#include <kiln/session.h>

#include <iostream>

int main(int argc, char** argv) try {
  kiln::KernelSpec kernel;
  kernel.name = "Offset";
  kernel.source = "offset.cpp";
  kernel.defines["STEP"] = "10";
  kernel.settings = kiln::Value::map({{"tiling_keys", kiln::Value::list({"1", "2"})}});
  kiln::Project project(".");
  project.add(kernel);

  kiln::BuildRequest request;
  request.socs = {"host"};
  if (argc > 1) request.output_dir = argv[1];
  const kiln::Session session;
  std::cout << session.plan(project, request).steps.size() << " steps\n";

  request.on_event = [](const kiln::Event& event) {
    if (event.kind == kiln::Event::Kind::finished) std::cout << "ran " << event.step << "\n";
    if (event.kind == kiln::Event::Kind::cached) std::cout << "reused " << event.step << "\n";
  };
  const kiln::Report report = session.build(project, request);
  for (const kiln::Report::Failure& failure : report.failures)
    std::cerr << failure.error.output() << "to reproduce: " << failure.reproduce << "\n";
  for (const kiln::Report::Binary& binary : report.binaries) {
    for (const std::string& file : binary.files) std::cout << "wrote " << file << "\n";
  }
  return report.succeeded() ? 0 : 1;
} catch (const kiln::Error& error) {
  std::cerr << error.what() << "\n";
  return 2;
}
