socs: [host]
kernels:
  - {name: Sum, source: sum.cpp}
