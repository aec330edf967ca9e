// Compiles and runs two operators. The kernel of the first finds its output's shape. The second has a tiling
// function, which picks a kernel for each shape.

#include <kiln/operator_compiler.h>

#include <cstdio>

#include "row_sums.h"

namespace {

void keep_above(const kiln::OperatorCompiler& compiler) {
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
}

kiln::Tiling tile_row_sums(kiln::Operator& op) {
  const RowSumsTiling data{op.inputs[0].shape.at(0), op.inputs[0].shape.at(1)};
  op.outputs[0].shape = {data.rows};
  kiln::Tiling tiling;
  tiling.data.assign(reinterpret_cast<const char*>(&data), sizeof data);
  tiling.key = data.columns <= kLanes ? kShortRows : kLongRows;
  if (tiling.key == kLongRows) tiling.workspace_size = kLanes * sizeof(float);
  return tiling;
}

void row_sums(const kiln::OperatorCompiler& compiler, std::vector<float> x,
              const std::vector<std::int64_t>& shape) {
  kiln::Operator op{"RowSums", {{"float32", shape, x.data()}}, {{"float32", {-1}}}};
  op.generalize = true;
  // This gives the output its shape, so that we can allocate it.
  const kiln::Tiling tiling = compiler.tile(op);
  std::vector<float> y(static_cast<std::size_t>(op.outputs[0].shape[0]));
  op.outputs[0].data = y.data();
  compiler.execute(op);
  std::printf("key %d: %zu sums, from %g to %g\n", static_cast<int>(tiling.key), y.size(), y.front(),
              y.back());
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) return std::fputs("usage: operator_example PROJECT\n", stderr), 2;
  const kiln::OperatorCompiler compiler(kiln::Session(), "host");
  compiler.add_project(kiln::Project::load(argv[1]));
  compiler.add_tiling("RowSums", tile_row_sums);
  compiler.set_option("op_deterministic", "1");

  keep_above(compiler);
  row_sums(compiler, {1, 2, 3, 4, 5, 6}, {2, 3});
  row_sums(compiler, std::vector<float>(3000, 1), {3, 1000});
} catch (const kiln::Error& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
