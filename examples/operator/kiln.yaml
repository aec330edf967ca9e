socs: [host]
kernels:
  - name: KeepAbove
    source: keep_above.cpp
    inputs: [{name: x, dtype: [float32, int32]}]
    outputs: [{name: y, dtype: [float32, int32]}]
    attrs: [{name: threshold, type: float}]
  - name: RowSums
    source: row_sums.cpp
    tiling_keys: [1, 2]
    inputs: [{name: x, dtype: float32}]
    outputs: [{name: y, dtype: float32}]
