# What `kiln doctor` builds with the toolchain host.
kernels:
  - {name: Trial, source: trial.cpp}
