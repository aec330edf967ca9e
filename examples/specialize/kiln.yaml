socs: [host]
kernels:
  - {name: Power, source: power.cpp}
