# What `kiln doctor` builds with the toolchain nvcc.
kernels:
  - {name: Trial, source: trial.cu}
