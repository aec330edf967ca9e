# What `kiln doctor` builds with the toolchain ccec.
kernels:
  - name: Trial
    source: trial.cce
    per_soc:
      Ascend910B: {kernel_type: MIX_AIC_1_2}
      Ascend910_93: {kernel_type: MIX_AIC_1_2}
      Ascend350: {kernel_type: MIX_AIC_1_2}
      Ascend950: {kernel_type: MIX_AIC_1_2}
