# What `kiln doctor` builds with the toolchain bisheng.
kernels:
  # With no kernel type, a chip with split cores also runs the core-type probe.
  - {name: Trial, source: trial.cpp}
  - name: TrialMixed
    source: trial.cpp
    kernel_type: MIX_AIC_1_2
    socs: [Ascend910B, Ascend910_93, Ascend350, Ascend950]
