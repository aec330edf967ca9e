# Needs a CANN toolkit. Try:
#   kiln build                                         two binaries for each chip, with two keys each
#   kiln build --layout opp                            the same as an operator package
#   kiln build --soc 910B --toolchain cpu-debug        for this machine
socs: [Ascend910B, Ascend310P]
kernels:
  - name: AddCustom
    source: add_custom.cpp
    per_soc:
      Ascend910B: {kernel_type: AIV_ONLY}
    inputs:
      - {name: x, dtype: [float16, float32]}
      - {name: y, dtype: [float16, float32]}
    outputs:
      - {name: z, dtype: [float16, float32]}
