# SoC spellings that belong to no single profile.
format: 1
optional_prefixes: [Ascend, ai_core-ascend, Atlas]
device_probes: [npu-smi]
project_importers: [cann-init]
refused:
  - spellings: [dav-2201, "2201", a2a3]
    reason: Atlas A2 and A3 share this architecture
    candidates: [Ascend910B, Ascend910_93]
  - spellings: [AscendAscend910]
    reason: a script put "Ascend" in front of the chip name that npu-smi shows for Atlas A3
    candidates: [Ascend910_93]
  - spellings: [Ascend310]
    reason: Ascend C does not support the original Ascend 310
    candidates: [Ascend310P, Ascend310B]
# The option with which a request to specialize asks for a super kernel.
super_kernel_switch: --enable-super-kernel
