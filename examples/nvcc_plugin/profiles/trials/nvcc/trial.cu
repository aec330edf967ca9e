extern "C" __global__ void trial(int* out) {
  *out = 1;
}
