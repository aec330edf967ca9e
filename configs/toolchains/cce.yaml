# What bisheng and ccec share: they are one Clang-based compiler under two names.
format: 1
parallel_jobs_variables: [TILINGKEY_PARALLEL_JOB]
conditions:
  # 8 and 9 are the generations of socs/ascend-releases.yaml. `since` holds for a release and all later ones.
  release: [8.1, 8.5, 9.0, 9.1, 8, 9]
  since: [8.1, 8.5, 9.0, 9.1]
  step: [discover, probe, compile]
  core: [cube, vec]
  kernel_type: []
  binary: [dynamic, static, specialized, untyped, relocatable, packaged, scripted, unsynced, globals]
  dump: [none, on_failure, simt, relayed]
  sanitizer: [true, false]
  debug: [ccec_g, ccec_O0, oom, dump_cce, coverage]
  debug_level: [0, 1, 2, 3, 4]
flags:
  options:
    - drop: [-sanitizer]
    - {drop: [-O*], when: {debug: ccec_O0}}
  stubs: [-m aicorelinux, -r, -Ttext=0]
  # An ordinary Clang reads a kernel as CPU debug mode does, with the macros by which the compiler names the core.
  editor:
    - drop: [-x *, "-D${entry}=*", "-Dauto_gen_${entry}_kernel=*"]
      add: [-x c++, -DASCENDC_CPU_DEBUG=1, -D__CCE_KT_TEST__=1, "-D__NPU_ARCH__=${npu_arch}", -Wno-c++11-narrowing,
            "-isystem ${toolkit}/tools/tikicpulib/lib/include", "-idirafter ${profile_dir}/editor",
            -include stub_def.h]
    - replace:
        --cce-aicore-arch=dav-c100: -D__CCE_AICORE__=100 -D__DAV_C100__
        --cce-aicore-arch=dav-m200: -D__CCE_AICORE__=200 -D__DAV_M200__
        --cce-aicore-arch=dav-m200-vec: -D__CCE_AICORE__=200 -D__DAV_M200_VEC__
        --cce-aicore-arch=dav-c220-cube: -D__CCE_AICORE__=220 -D__DAV_C220_CUBE__ -D__DAV_CUBE__
        --cce-aicore-arch=dav-c220-vec: -D__CCE_AICORE__=220 -D__DAV_C220_VEC__ -D__DAV_VEC__
        --cce-aicore-arch=dav-m300: -D__CCE_AICORE__=300 -D__DAV_M300__
        --cce-aicore-arch=dav-l300: -D__CCE_AICORE__=300 -D__DAV_L300__
        --cce-aicore-arch=dav-m310: -D__CCE_AICORE__=310 -D__DAV_M310__
        --cce-aicore-arch=dav-l311: -D__CCE_AICORE__=311 -D__DAV_L311__
        --cce-aicore-arch=dav-c310-cube: -D__CCE_AICORE__=310 -D__DAV_C310_CUBE__ -D__DAV_CUBE__
        --cce-aicore-arch=dav-c310-vec: -D__CCE_AICORE__=310 -D__DAV_C310_VEC__ -D__DAV_VEC__
        --cce-aicore-arch=dav-510r2: -D__CCE_AICORE__=310 -D__DAV_510R2__
notable: [unsupported API]
ladders:
  default:
    # The sanitizer needs -g.
    - &optimise_sanitized {requires: [-O0, --cce-enable-sanitizer], replace: {-O0: -O2}}
    - &optimise {requires: [-O0, -g], replace: {-O0: -O2}, drop: [-g]}
    - set: [-mllvm -disable-machine-licm]
      replace: {-mllvm -cce-aicore-jump-expand=false: -mllvm -cce-aicore-jump-expand=true}
    - &spill_less {set: [-mllvm -disable-lsr, -fno-unroll-loops]}
retry:
  - name: killed
    match: ["unable to execute command: Killed", terminated by signal 9, terminated with signal 9,
            Killed signal terminated, "LLVM ERROR: out of memory"]
    kind: killed
  - name: jump-range
    stages: [discover, compile]
    match: [out of jump/jumpc imm range]
    kind: backend
    hint: the kernel's branches are too far apart; make it smaller
    try: [{set: [-mllvm -cce-aicore-jump-expand=true]}, *optimise_sanitized, *optimise, *spill_less]
  - name: stack-frame
    stages: [discover, compile]
    match: ["stack frame size * exceeds limit (32768)"]
    kind: backend
    hint: 32 KiB is the most that the runtime gives a kernel unasked; use fewer or smaller local variables
    try: [*optimise_sanitized, *optimise, &hoist_less {set: [-mllvm -disable-machine-licm]}, *spill_less]
  - name: small-stack-frame
    stages: [discover, compile]
    match: ["stack frame size * exceeds limit"]
    kind: backend
    hint: use fewer or smaller local variables
    try:
      - set: [-mllvm -cce-aicore-function-stack-size=0x8000, -mllvm -cce-aicore-stack-size=0x8000]
        unless: {option: [-cce-aicore-function-stack-size=*, -cce-aicore-stack-size=*]}
      - *optimise_sanitized
      - *optimise
      - *hoist_less
      - *spill_less
  - name: forbidden-spill
    match: [exceeded vf stack size (0)]
    kind: backend
    hint: a vector function spills registers, which --cce-disable-vf-stack-reserved-ubuf forbids
  - name: vector-stack
    stages: [discover, compile]
    match: [exceeded vf stack size]
    kind: backend
    hint: a vector function spills too many registers; split it, or give it more of the unified buffer with
      -mllvm -cce-vf-stack-size=N
    try: default
  - name: cxx-headers
    match: ["'cstdint' file not found"]
    kind: missing_header
    hint: the compiler picked a host GCC without C++ headers; install them or set CPLUS_INCLUDE_PATH
  - name: missing-header
    match: ["error: * file not found"]
    kind: missing_header
  - name: environment
    match: [cannot find ASCEND_HOME_PATH]
    kind: toolchain
    hint: source the toolkit's set_env.sh
  - name: option
    match: ["error: unsupported option", "error: unknown argument", Unknown command line argument,
            "error: invalid value", "error: invalid argument", Unsupported NPU architecture,
            cannot compile ASC file and CCE file together, -Woption-ignored, "error: no such file or directory",
            "error: unknown warning option", "error: invalid integral value", "for the -* option:"]
    kind: toolchain
  - name: thunk-range
    match: [too large for range extension thunk]
    kind: link
    hint: add -Xaicore-start -mcmodel=large -mllvm -cce-aicore-relax -Xaicore-end to the kernel's options
  - name: link
    match: ["ld.lld: error:"]
    kind: link
  - name: assembler
    stages: [discover, compile]
    match: ["<unknown>:0: error:"]
    kind: backend
    try: default
  - name: source
    match: [":*: error:", ":*:*: fatal error:", "error: the range of * parameter",
            does not support the given target feature, no matching function for call,
            not allowed in template parameter, "error: use of undeclared", "error: expected"]
    kind: source
  - name: crash
    stages: [discover, compile]
    match: &crash [failed due to signal, terminated by signal, stack smashing detected, failed with exit code 139]
    kind: crash
    try: default
  - {name: other-crash, match: *crash, kind: crash}
  - name: backend
    stages: [discover, compile]
    kind: backend
    try: default
