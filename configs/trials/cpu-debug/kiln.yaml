# What `kiln doctor` builds with the toolchain cpu-debug.
kernels:
  - {name: Trial, source: ../bisheng/trial.cpp}
