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

}  // namespace kiln::test
