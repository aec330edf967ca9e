kernels:
  - name: Scale             # Names the library, Scale.so, and its symbols.
    source: scale.cpp
    tiling_keys: [1, 2]     # The variants. Each is compiled with its own TILING_KEY_VAR.
    defines: {FACTOR: 2}
