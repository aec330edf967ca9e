// Builds a kernel, loads it, launches it and unloads it.

#include <kiln/binary_registry.h>

#include <array>
#include <cstdio>

int main(int argc, char** argv) try {
  if (argc != 3) return std::fputs("usage: load_binary_example PROJECT OUTPUT_FOLDER\n", stderr), 2;
  const kiln::Session session;
  kiln::BuildRequest build;
  build.output_dir = argv[2];
  const kiln::Report report = session.build(kiln::Project::load(argv[1]), build);
  for (const kiln::Report::Failure& failure : report.failures) throw failure.error;

  const kiln::BinaryRegistry registry(session, "host");
  registry.load({"sum", report.binaries.at(0).files.at(0)});

  // From now on its name is enough, and the disk is left alone.
  const std::array<std::int32_t, 4> values = {1, 2, 3, 4};
  std::int32_t total = 0;
  registry.load({"sum"}).function("Sum_0").launch({kiln::Argument::input(&values, sizeof values),
                                                   kiln::Argument::integer(values.size()),
                                                   kiln::Argument::output(&total, sizeof total)});
  registry.unload("sum");
  std::printf("total: %d\n", total);
} catch (const kiln::Error& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
