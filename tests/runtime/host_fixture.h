#pragma once

#include "fixture.h"

// Kernels for `host`, where all that the runtime does really runs.

namespace kiln::test {

using testing::ElementsAre;

inline constexpr const char* kScale = R"(
#include "offset.h"
extern "C" void scale(long* result, const long* addend, const long* factor) {
#ifdef KILN_ARGUMENT_1
  *result = KILN_ARGUMENT_1(long);
#else
  *result = *addend;
#endif
#ifdef KILN_TILING
  *result += KILN_TILING(long) * TILING_KEY_VAR + OFFSET;
#else
  *result += *factor * TILING_KEY_VAR + OFFSET;
#endif
})";

class Host : public Workspace {
 protected:
  Host() {
    write("scale.cpp", kScale);
    write("offset.h", "#ifndef OFFSET\n#define OFFSET 0\n#endif\n");
    write("kiln.yaml", "kernels: [{name: Scale, source: scale.cpp, tiling_keys: [1, 10]}]");
  }

  Specializer specializer() const {
    Specializer made(session(), "host");
    made.add_project(project());
    return made;
  }

  static SpecializeRequest times(long factor) { return {"Scale", "Scale_10", {"", "", bytes_of(factor)}}; }

  /// At run time the addend is 0 and the factor is -1.
  static long run(const LoadedBinary& binary) {
    long words[] = {0, 0, -1};
    binary.function("Scale_10")
        .launch({Argument::output(words, 8), Argument::input(words + 1, 8), Argument::address(words + 2)});
    return words[0];
  }
  long run(const std::string& file = "k.so") const {
    return run(BinaryRegistry(session(), "host").load({"", path(file)}));
  }
};

// y = {x[0] * the size of x * gain, then what the kernel was compiled with}. It sets the shape of y.
inline constexpr const char* kProbe = R"(
#include <stdint.h>
struct List { int64_t count, items[8]; };
struct Tiling { List x, bias, y; double gain; List axes; char label[64]; };
#ifndef HIGH_PERFORMANCE
#define HIGH_PERFORMANCE 0
#endif
extern "C" void probe(const DTYPE_X* x, const float* bias, double* y, void*, Tiling* given) {
#ifdef KILN_TILING
  const Tiling tiling = KILN_TILING(Tiling);
  y[1] = 1;
#else
  const Tiling tiling = *given;
  y[1] = 0;
#endif
  y[0] = x[0] * tiling.x.items[0] * tiling.gain + (bias ? *bias : 0);
  y[2] = DETERMINISTIC_MODE + 10 * HIGH_PERFORMANCE + 100 * (ORIG_DTYPE_X == DT_INT32) + ENGINE;
  given->y = {2, {tiling.axes.items[1], tiling.label[1]}};
})";

class Operators : public Workspace {
 protected:
  Operators() {
    write("probe.cpp", kProbe);
    write("kiln.yaml", R"(
defaults:
  source: probe.cpp
  op_type: Probe
  inputs: [{name: x, dtype: [DT_FLOAT, int32]}, {name: bias, dtype: float, param: optional}]
  outputs: [{name: y, dtype: double}]
  attrs: [{name: gain, type: float}, {name: axes, type: list_int}, {name: label, type: str}]
kernels:
  - {name: Probe, defines: {ENGINE: 0}}
  - {name: ProbeVector, kernel_type: AIV_ONLY, defines: {ENGINE: 1000}}
  - {name: Elsewhere, op_type: Elsewhere, socs: [Ascend910B]}
)");
    compiler.add_project(project());
  }

  Operator probe(std::int64_t size, double* result) {
    return {"Probe",
            {{"float32", {size}, &x}, {}},
            {{"double", {3}, result}},
            {{"gain", "0.5"}, {"axes", Value::list({"4", "-1"})}, {"label", "AB"}}};
  }
  std::vector<double> run(Operator call) {
    std::vector<double> result(3);
    call.outputs[0].data = result.data();
    compiler.execute(call);
    return result;
  }

  OperatorCompiler compiler{session(), "host"};
  float x = 3;
  Operator op = probe(4, nullptr);
};

// ys[i] += the sum of each row of xs[i], plus 100 for each step of the key. It goes through its workspace.
inline constexpr const char* kSums = R"(
#include <stdint.h>
struct List {
  const int64_t* start;
  const int64_t* shape(int64_t index) const {
    const int64_t* at = start + 1;
    while (index-- != 0) at += 1 + (uint32_t)*at;
    return at + 1;
  }
  DTYPE_XS* data(int64_t index) const { return (DTYPE_XS*)start[*start / 8 + index]; }
};
extern "C" void sums(List xs, List ys, DTYPE_XS* sum, const int64_t* given) {
#ifdef KILN_TILING
  const int64_t count = KILN_TILING(int64_t);
#else
  const int64_t count = *given;
#endif
  for (int64_t i = 0; i < count; ++i) {
    const int64_t columns = xs.shape(i)[1];
    for (int64_t row = 0; row < ys.shape(i)[0]; ++row) {
      *sum = 100 * TILING_KEY_VAR;
      for (int64_t column = 0; column < columns; ++column) *sum += xs.data(i)[row * columns + column];
      ys.data(i)[row] += *sum;
    }
  }
})";

inline Tiling tile_sums(Operator& op) {
  const Tensor& xs = op.inputs[0];
  for (std::size_t i = 0; i < xs.count(); ++i) op.outputs[0].item(i).shape = {xs.item(i).shape.at(0)};
  return {xs.count() == 1 ? 1U : 2U, bytes_of(static_cast<std::int64_t>(xs.count())), 1, 64};
}

class Tilings : public Workspace {
 protected:
  Tilings() {
    write("sums.cpp", kSums);
    declare("");
    compiler.add_tiling("Sums", tile_sums);
  }

  void declare(const std::string& more_of_ys) const {
    write("kiln.yaml",
          "kernels: [{name: Sums, source: sums.cpp, tiling_keys: [1, 2], attrs: [{name: fault, type: str}],\n"
          "  inputs: [{name: xs, dtype: [float32, int32], param: dynamic}],\n"
          "  outputs: [{name: ys, dtype: [float32, int32], param: dynamic" +
              more_of_ys + "}]}]");
    compiler.add_project(project());
  }

  OperatorCompiler compiler{session(), "host"};
  int a[4] = {1, 2, 3, 4};
  int b[3] = {5, 6, 7};
  int sums_a[2] = {};
  int sums_b[2] = {};
  std::vector<Tensor> xs = {{"int32", {2, 2}, a}, {"int32", {1, 3}, b}};
  std::vector<Tensor> ys = {{"int32", {-1}, sums_a}, {"int32", {-2}, sums_b}};
  Operator op{"Sums", {Tensor::list(xs)}, {Tensor::list(ys)}};
};

}  // namespace kiln::test
