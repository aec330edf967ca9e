// Makes a kernel's tiling data constants, then runs it without them.

#include <kiln/binary_registry.h>
#include <kiln/specializer.h>

#include <array>
#include <cstdio>

int main(int argc, char** argv) try {
  if (argc != 3) return std::fputs("usage: specialize_example PROJECT OUTPUT.so\n", stderr), 2;
  const kiln::Session session;
  const kiln::Specializer specializer(session, "host");
  specializer.add_project(kiln::Project::load(argv[1]));

  const std::array<std::int32_t, 2> tiling = {4, 3};
  kiln::SpecializeRequest request{"Power", "Power_0"};
  request.arguments = {"", "", std::string(reinterpret_cast<const char*>(&tiling), sizeof tiling)};
  request.options = {"-O3"};
  specializer.specialize(request, argv[2]);

  const std::array<float, 4> x = {1, 2, 3, 4};
  std::array<float, 4> y{};
  kiln::BinaryRegistry(session, "host")
      .load({"", argv[2]})
      .function("Power_0")
      .launch({kiln::Argument::address(x.data()), kiln::Argument::address(y.data()),
               kiln::Argument::address(nullptr)});
  std::printf("cubes: %g %g %g %g\n", y[0], y[1], y[2], y[3]);
} catch (const kiln::Error& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
