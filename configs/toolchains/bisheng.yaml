# Ascend C. The SoC profiles add each family's back-end flags.
format: 1
extends: cce
known_values: []  # It reads only those that the shipped profiles set.
conditions:
  jit_type: [cube, vector, mix_1_0, mix_0_1, mix_1_1, mix_1_2]
  jit_language: [asc, other]
  variable: []
values:
  jit_presets:
    catlass:
      flags: catlass
      compilers: [compiler/bin/ccec, tools/bisheng_compiler/bin/ccec, bin/ccec]
      npu_archs: [2201, 3510]
      macros: [CATLASS_KERNEL_NAME]
      variables: [MS_SANITIZE_MEMORY, CATLASS_JIT_PKG_DIR, CATLASS_JIT_VERSION, CATLASS_JIT_AIC_AS_MIX,
                  CATLASS_JIT_AIV_AS_MIX, CATLASS_JIT_MIX_CV_11]
      sources: {variable: CATLASS_JIT_PKG_DIR, folder: jit/templates}
flags:
  compile:
    - add: [-O2, -x cce, -std=c++17, "--cce-aicore-arch=${arch}", --cce-aicore-only,
            --cce-disable-kernel-global-attr-check]
    - {add: [--cce-auto-sync, -mllvm -api-deps-filter], unless: {option: --cce-auto-sync=off, binary: unsynced}}
    - when: {release: 8.1}
      add: ["-I${host}/tikcpp", "-I${toolkit}/include", "-I${host}/tikcpp/tikcfw", "-I${host}/tikcpp/tikcfw/impl",
            "-I${host}/tikcpp/tikcfw/interface"]
    - when: {since: 8.5}
      add: ["-I${host}/asc/impl/adv_api", "-I${host}/asc/impl/basic_api", "-I${host}/asc/impl/c_api",
            "-I${host}/asc/impl/basic_api/reg_compute", "-I${host}/asc/impl/simt_api", "-I${host}/asc/impl/utils",
            "-I${host}/asc", "-I${host}/asc/include", "-I${host}/asc/include/adv_api",
            "-I${host}/asc/include/basic_api", "-I${host}/asc/include/aicpu_api", "-I${host}/asc/include/c_api",
            "-I${host}/asc/include/basic_api/reg_compute", "-I${host}/asc/include/simt_api",
            "-I${host}/asc/include/utils", "-I${toolkit}/include", "-I${toolkit}/include/ascendc",
            "-I${host}/ascendc/act", "-I${host}/tikcpp", "-I${host}/tikcpp/tikcfw", "-I${host}/tikcpp/tikcfw/impl",
            "-I${host}/tikcpp/tikcfw/interface"]
    - when: {release: 8.5}
      drop: ["-I${host}/asc", "-I${host}/asc/*/c_api", "-I${host}/asc/*/reg_compute", "-I${host}/asc/*/simt_api"]
    - {add: [-D__CHECK_FEATURE_AT_PRECOMPILE, -DASCENDC_TPL_PRE, -include stdio.h], when: {step: discover}}
    - {add: [-DASCENDC_TPL_KERNEL], unless: {step: discover}}
    - {add: [-D__GET_CODE_CHANNEL__, -DASCENDC_DUMP=0, -UASCENDC_ACC_DUMP], when: {step: probe}}
    - {add: [-D__NO_KFC_SERVER__], when: {step: probe, core: vec}}
    - {add: [-DONE_CORE_DUMP_SIZE=1024], when: {step: compile, since: 9.1}}
    - {add: ["-DONE_CORE_DUMP_SIZE=${dump_bytes}"], when: {step: compile}, unless: {since: 9.1}}
    - {add: [-DASCENDC_DUMP=0], when: {step: compile, dump: none}}
    - {add: [-DASCENDC_DUMP_ASSERT_ONLY], when: {step: compile, dump: on_failure}}
    - {add: [-DASCENDC_RECOGNIZE_SIMT_VF], when: {step: compile, dump: simt}}
    - {add: [-DL2_CACHE_HINT], when: {step: compile}, unless: {sanitizer: true, option: -DASCENDC_DEBUG}}
    - {add: [-DHIGH_PERFORMANCE=1], when: {binary: packaged}, unless: {option: -DHIGH_P*, binary: scripted}}
    - {add: [-DCONST_TILING], when: {step: compile, binary: [static, specialized]}}
    - {add: [-D__MIX_CORE_MACRO__=1], when: {kernel_type: [MIX_AIC_1_1, MIX_AIC_1_2]}}
    - {add: [-D__MIX_CORE_AIC_RATION__=1], when: {kernel_type: MIX_AIC_1_1}}
    - add: [-D__ASCENDC_ENABLE_SUPER_KERNEL__, -D__SUPER_KERNEL_DYNAMIC_BLOCK_NUM__]
      when: {step: compile, binary: relocatable, since: 8.5}
    - {add: [-D__ASCENDC_SUPER_KERNEL_DISABLE_TPIPE_BAR_ALL], when: {step: compile, binary: relocatable, release: 8.1}}
    - {add: [-mllvm -cce-aicore-long-call, -mllvm -cce-aicore-jump-expand=true], when: {sanitizer: true}}
    - {add: [-DASCENDC_OOM=1], when: {debug: oom}}
    - {drop: [-O*], add: [-O0], when: {step: compile, debug: ccec_O0}}
  options:
    - {drop: [-DASCENDC_DUMP, -DASCENDC_DUMP=*], when: {step: probe}}
    - {drop: [-DASCENDC_DUMP, -DASCENDC_DUMP=*], when: {dump: none}}
    - {set: [-g], when: {step: compile, debug: [ccec_g, coverage]}}
  merge:
    - add: [-m aicorelinux, -r, -Ttext=0, -static]
    - &keep_relocations {set: [-q], when: {since: 8.5}}
    - &for_coverage {set: [-q], when: {debug: coverage}}
    - {add: [-x], unless: {debug: [ccec_g, coverage], option: [-g, -g2, -g3, -ggdb*, -gdwarf*]}}
  link:
    - add: [-m aicorelinux, -Ttext=0, -static]
    - *keep_relocations
    - *for_coverage
  # Single-source files hold host code too. The compiler finds the toolkit's headers itself.
  asc:
    - add: [-x asc, -std=c++17, -O3, -DNDEBUG, -fPIC, "--npu-arch=dav-${npu_arch}"]
    - {add: [-g, --cce-enable-sanitizer], when: {sanitizer: true}}
    - &unoptimised {drop: [-O*, -DNDEBUG], add: [-O0], when: {debug: ccec_O0}}
  # An editor does not.
  editor:
    - requires: [--npu-arch=*]
      add: ["-I${toolkit}/include", "-I${toolkit}/${machine}-linux/asc", "-I${toolkit}/${machine}-linux/asc/include",
            "-I${toolkit}/${machine}-linux/asc/include/basic_api", "-I${toolkit}/${machine}-linux/asc/include/adv_api",
            "-I${toolkit}/${machine}-linux/asc/impl/basic_api", "-I${toolkit}/${machine}-linux/asc/impl/adv_api",
            "-I${toolkit}/${machine}-linux/tikcpp/tikcfw"]
  aicpu:
    - add: [-x aicpu, -std=c++17, -O2, -fvisibility=default, -fvisibility-inlines-hidden,
            -D_GLIBCXX_USE_CXX11_ABI=0, -D_FORTIFY_SOURCE=2, -D_GNU_SOURCE, "-I${host}/asc/include/aicpu_api",
            "--cce-aicpu-L${host}/lib64/device/lib64", --cce-aicpu-laicpu_api,
            "--cce-aicpu-toolkit-path=${toolkit}/toolkit/toolchain/hcc/bin",
            "--cce-aicpu-sysroot=${toolkit}/toolkit/toolchain/hcc/sysroot",
            "-isystem ${toolkit}/toolkit/toolchain/hcc/aarch64-target-linux-gnu/include",
            "-isystem ${toolkit}/toolkit/toolchain/hcc/aarch64-target-linux-gnu/include/c++/7.3.0",
            "-isystem ${toolkit}/toolkit/toolchain/hcc/aarch64-target-linux-gnu/include/c++/7.3.0/aarch64-target-linux-gnu",
            "-isystem ${toolkit}/toolkit/toolchain/hcc/aarch64-target-linux-gnu/include/c++/7.3.0/backward"]
    - *unoptimised
  # The JIT's line. The request's own macros and options follow it, and then a preset's list edits the whole.
  jit:
    - {add: [-x asc], when: {jit_language: asc}}
    - add: [-std=c++17, -O2]
    - {add: [-shared, -fPIC], unless: {option: --cce-aicore-only}}
    - add: ["--npu-arch=dav-${npu_arch}"]
      unless: {option: [--npu-arch=*, --cce-aicore-arch=*, --cce-soc-version=*]}
    - {add: [-DKERNEL_TYPE=__cube__], when: {jit_type: cube}, unless: &typed {option: [-DKERNEL_TYPE=*]}}
    - {add: [-DKERNEL_TYPE=__vector__], when: {jit_type: vector}, unless: *typed}
    - {add: ["-DKERNEL_TYPE=__mix__(1,0)"], when: {jit_type: mix_1_0}, unless: *typed}
    - {add: ["-DKERNEL_TYPE=__mix__(0,1)"], when: {jit_type: mix_0_1}, unless: *typed}
    - {add: ["-DKERNEL_TYPE=__mix__(1,1)"], when: {jit_type: mix_1_1}, unless: *typed}
    - {add: ["-DKERNEL_TYPE=__mix__(1,2)"], when: {jit_type: mix_1_2}, unless: *typed}
    - {drop: [-DKERNEL_TYPE=*], when: {jit_language: other}}
  # After a compile with --cce-aicore-only.
  jit_link:
    - add: [-m aicorelinux, -Ttext 0, --no-mmap-output-file]
  catlass:
    - add: ["-DCATLASS_ARCH=${npu_arch}", -DCATLASS_VERSION_FULL=unknown]
    - replace: {-DCATLASS_VERSION_FULL=unknown: "-DCATLASS_VERSION_FULL=${CATLASS_JIT_VERSION}"}
      when: {variable: CATLASS_JIT_VERSION}
      unless: {variable: CATLASS_JIT_VERSION=}
    - replace: {-DKERNEL_TYPE=__cube__: "-DKERNEL_TYPE=__mix__(1,0)"}
      when: {variable: CATLASS_JIT_AIC_AS_MIX}
      unless: *typed
    - replace: {-DKERNEL_TYPE=__vector__: "-DKERNEL_TYPE=__mix__(0,1)"}
      when: {variable: CATLASS_JIT_AIV_AS_MIX}
      unless: *typed
    - replace: {"-DKERNEL_TYPE=__mix__(1,2)": "-DKERNEL_TYPE=__mix__(1,1)"}
      when: {variable: CATLASS_JIT_MIX_CV_11}
      unless: *typed
    - {add: [-g, --cce-enable-sanitizer], when: {variable: MS_SANITIZE_MEMORY=1}}
    - add: ["-DKERNEL_NAME=${macro.CATLASS_KERNEL_NAME}",
            "-DCATLASS_JIT_KERNEL_NAME=${macro.CATLASS_KERNEL_NAME}_arch${npu_arch}"]
      unless: &named {option: [-DCATLASS_JIT_KERNEL_NAME=*]}
    - drop: [-DCATLASS_JIT_KERNEL_NAME=*]
      add: ["-DKERNEL_NAME=${macro.CATLASS_JIT_KERNEL_NAME}",
            "-DCATLASS_JIT_KERNEL_NAME=${macro.CATLASS_JIT_KERNEL_NAME}_arch${npu_arch}"]
      when: *named
    - add: ["-I${CATLASS_JIT_PKG_DIR}/include", "-I${CATLASS_JIT_PKG_DIR}/jit"]
      when: {variable: CATLASS_JIT_PKG_DIR}
      unless: {variable: CATLASS_JIT_PKG_DIR=}
