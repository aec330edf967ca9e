format: 1
extends: gnu   # nvcc preprocesses with the host's compiler, whose errors it passes on.
values:
  helpers: [bin/nvcc.profile, bin/ptxas, nvvm/bin/cicc, nvvm/libdevice/libdevice.10.bc]
flags:
  compile:
    - add: [-cubin, -rdc=true, -std=c++17, "-arch=sm_${sm}"]
    # Few registers let more warps run at once, as long as nothing is spilled.
    - add: [-maxrregcount=64, "-Xptxas=-warn-spills,-Werror"]
      unless: {option: -maxrregcount*}
  merge: ["-arch=sm_${sm}"]
  link: ["-64"]
retry:
  - name: spill
    match: [Registers are spilled]
    kind: backend
    hint: the kernel needs more than 255 registers; give it its own -maxrregcount to allow spills
    try: [{set: [-maxrregcount=128]}, {set: [-maxrregcount=255]}]
  - {name: nvcc-option, kind: toolchain, match: [Unknown option, Unsupported gpu architecture]}
