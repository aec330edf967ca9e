socs: [host]
kernels:
  - name: Activation
    source: activation.cpp
    tiling_keys: [1, 2, 3]
    defines: {LEAK: 0.125F}
