kernels:
  - name: Scale             # Names the operator, its files and its symbols.
    source: scale.cpp       # kiln finds the tiling keys in it.
    defines: {FACTOR: 2}
    inputs:                 # Each position in the lists of dtypes is one binary.
      - {name: x, dtype: [float32, int32]}
    outputs:
      - {name: y, dtype: [float32, int32]}
