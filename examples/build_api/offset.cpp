extern "C" int offset(int x) {
  return x + STEP * TILING_KEY_VAR;
}
