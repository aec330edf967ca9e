// Compiles and runs one operator, whose output shape depends on its input.

#include <kiln/operator_compiler.h>

#include <cstdio>

int main(int argc, char** argv) try {
  if (argc != 2) return std::fputs("usage: operator_example PROJECT\n", stderr), 2;
  const kiln::OperatorCompiler compiler(kiln::Session(), "host");
  compiler.add_project(kiln::Project::load(argv[1]));
  compiler.set_option("op_deterministic", "1");

  std::vector<float> x = {4, -1, 7, 0.5, 9, 2};
  std::vector<float> y(x.size());
  kiln::Operator op{"KeepAbove", {{"float32", {2, 3}, x.data()}}, {{"float32", {-1}, y.data()}}};
  op.attributes["threshold"] = "2.5";
  op.refresh_shapes = true;
  compiler.execute(op);

  y.resize(static_cast<std::size_t>(op.outputs[0].shape.at(0)));
  std::printf("kept %zu:", y.size());
  for (const float value : y) std::printf(" %g", value);
  std::puts("");
} catch (const kiln::Error& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
