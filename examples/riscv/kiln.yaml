socs: [rv64]
kernels:
  - {name: Powers, source: powers.c, tiling_keys: [1, 2, 3]}
