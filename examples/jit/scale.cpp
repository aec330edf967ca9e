// A kernel template. The JIT compiles it once for each FACTOR.
extern "C" int run(int x) {
  return x * FACTOR;
}
