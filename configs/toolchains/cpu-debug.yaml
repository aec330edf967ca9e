# The toolkit's CPU debug mode. It uses the host's compiler before CANN 9.0, and bisheng from then on.
format: 1
extends: gnu
known_values: []  # It reads only those that the shipped profiles set.
conditions:
  release: [8.1, 8.5, 9.0, 9.1, 8, 9]
  since: [8.1, 8.5, 9.0, 9.1]
  step: [discover, compile]
  binary: [dynamic, static]
  sanitizer: [true, false]
  debug: [ccec_g, ccec_O0, oom, dump_cce, coverage]
  debug_level: [0, 1, 2, 3, 4]
values:
  # If the one closed library that a release names here is missing, kiln does not link.
  releases:
    "8.1": {closed_library: tools/tikicpulib/lib/libtikicpulib_stubreg.so}
    "8.5": {closed_library: tools/tikicpulib/lib/libcpudebug_stubreg.so}
    "9.0": {cpu_mode_in_bisheng: true}
flags:
  compile:
    - add: [-std=c++17, -g, -fPIC, -fvisibility-inlines-hidden, -D_GLIBCXX_USE_CXX11_ABI=0, -DASCENDC_CPU_DEBUG=1,
            "-isystem ${toolkit}/tools/tikicpulib/lib/include", "-isystem ${host}/include"]
    - unless: {since: 9.0}
      add: [-Wno-narrowing, -D__CCE_KT_TEST__=1, -DASCENDC_DEBUG=1, "-D__CCE_AICORE__=${cce_aicore}",
            "-D${chip_macro}"]
    - &cpu_mode {add: [--run-mode=cpu], when: {since: 9.0}}
    # compiler/tikcpp/tikcfw holds only links to these folders.
    - when: {release: 8.1}
      add: ["-isystem ${host}/ascendc/include/basic_api",
            "-isystem ${host}/ascendc/include/basic_api/impl", "-isystem ${host}/ascendc/include/basic_api/interface",
            "-isystem ${host}/ascendc/include/highlevel_api", "-isystem ${host}/ascendc/include/highlevel_api/lib",
            "-isystem ${host}/ascendc/include/highlevel_api/impl",
            "-isystem ${host}/ascendc/include/highlevel_api/lib/matmul", "-isystem ${host}/tikcpp/tikcfw"]
    - when: {since: 8.5}
      add: ["-D__NPU_ARCH__=${npu_arch}", "-isystem ${host}/asc/impl/adv_api",
            "-isystem ${host}/asc/impl/basic_api", "-isystem ${host}/asc/impl/c_api",
            "-isystem ${host}/asc/impl/micro_api", "-isystem ${host}/asc/impl/simt_api",
            "-isystem ${host}/asc/impl/utils", "-isystem ${host}/asc/include", "-isystem ${host}/asc/include/adv_api",
            "-isystem ${host}/asc/include/adv_api/matmul", "-isystem ${host}/asc/include/aicpu_api",
            "-isystem ${host}/asc/include/basic_api", "-isystem ${host}/asc/include/c_api",
            "-isystem ${host}/asc/include/interface", "-isystem ${host}/asc/include/micro_api",
            "-isystem ${host}/asc/include/simt_api", "-isystem ${host}/asc/include/tiling",
            "-isystem ${host}/asc/include/utils", "-isystem ${host}/tikcpp/tikcfw"]
    - {add: [-D__CHECK_FEATURE_AT_PRECOMPILE, -DASCENDC_TPL_PRE], when: {step: discover}}
    - {add: [-DASCENDC_TPL_KERNEL], when: {step: compile}}
    - {add: [-DCONST_TILING], when: {step: compile, binary: static}}
    - &sanitize {add: [-fsanitize=address], when: {sanitizer: true}}
  options:
    - drop: [-sanitizer, --cce-*, -mllvm *]
  editor:
    - drop: ["-D${entry}=*", "-Dauto_gen_${entry}_kernel=*"]
      add: [-x c++, -Wno-c++11-narrowing, -include stub_def.h]
  # An inline function may test the tiling key, so each key keeps its own copy. Data stay shared.
  isolate: [--localize-hidden, --remove-section=.group]
  merge: [-r, -nostdlib, "-Wl,-z,muldefs"]
  link:
    - add: [-shared, "-Wl,--disable-new-dtags", "-Wl,--no-as-needed",
            "-L${toolkit}/tools/tikicpulib/lib", "-Wl,-rpath,${toolkit}/tools/tikicpulib/lib",
            "-L${toolkit}/tools/tikicpulib/lib/${simulator}", "-Wl,-rpath,${toolkit}/tools/tikicpulib/lib/${simulator}",
            "-L${toolkit}/tools/simulator/${simulator}/lib", "-Wl,-rpath,${toolkit}/tools/simulator/${simulator}/lib",
            "-L${toolkit}/lib64", "-Wl,-rpath,${toolkit}/lib64", -lc_sec, "-l${model}"]
    - when: {release: 8.1}
      add: [-ltikcpp_debug, -ltikicpulib_stubreg, -ltikicpulib_cceprint, -ltikicpulib_npuchk]
    - when: {release: 8.5}
      add: [-lcpudebug, -lcpudebug_stubreg, -lcpudebug_cceprint, -lcpudebug_npuchk]
    - *cpu_mode
    - when: {since: 9.0}
      add: [-pthread, -lascendc_acl_stub, -lcpudebug_cceprint, -lcpudebug_npuchk, -lcpudebug_stubreg,
            -lcpudebug, -lstdc++, -lruntime, -lregister, -lerror_manager, -lprofapi, -lge_common_base, -lunified_dlog,
            -lmmpa, -ldl, -lascend_dump]
    - *sanitize
