kernels:
  - name: Scale
    source: scale.cpp
    tiling_keys: [1, 2]
