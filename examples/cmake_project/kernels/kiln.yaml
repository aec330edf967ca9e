kernels:
  - name: Scale
    source: scale.cpp
    tiling_keys: [1, 2]
    options: ["-Wl,-soname,Scale.so"]   # Lets the program find it through its run path.
