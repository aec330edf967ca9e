socs: [sm_80, sm_90]
kernels:
  - name: Reverse
    source: reverse.cu
    tiling_keys: [8, 80]   # 80 values do not fit in 64 registers, so that key shows a retry.
