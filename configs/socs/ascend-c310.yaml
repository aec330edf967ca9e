# Ascend 950 and 350: separate cube and vector cores.
format: 1
name: ascend-c310
abstract: true
extends: ascend-wide
values:
  npu_arch: 3510
  since_release: "8.5"
  feature_releases: {sanitizer: "9.1", cpu_debug: "9.0"}
  cores: {cube: dav-c310-cube, vec: dav-c310-vec}
  accepted_kernel_types: [AIV_ONLY, AIC_ONLY, MIX_AIV_1_0, MIX_AIC_1_0, MIX_AIC_1_1, MIX_AIC_1_2]
  other_kernel_types: warn
  binary_metadata: true
  impl_mode_macro: true
  dump_assembly: true
  tiling_access:
    skip_constructors: true
    staging_call: "copy_gm_to_ubuf_align_v2(buffer, source, 0, 1, blocks * 32, 0, 0, false, 0, 0, 0)"
  dump_cores: 108
  simt_dump_bytes: 301989888  # 2048 bytes for each of 2048 threads on 72 vector cores.
  relayed_dump: true
  jit_default: false
  # The notation is explained in ascend-v220.yaml.
  opcodes:
    cube:
      cube: [110000*, 111000*00, 1110010*00, 1111000*, 11110110*00, 1111001*0., 1111010*0., 1111101*0.,
             1111110*0., 011100100*0.01..., 0110000001*10, 0110011000*10, 01101101*1, 01101100*, 0110101000*,
             0110101100*, 0110111010*, 0111011000*, 011001110*, 011001010*]
    vec:
      scalar: [00010101110*0000000000.10011]
      vec: [00010101*, 01000010011000100*00, 01000010010000100*00, 01000000101000100*00, 01000000110000100*00,
            0110101010*1, 0110111001*, 011101001*, 011100001*0100...]
    hard_sync: [010000011110.1*, 0100000111110*]
flags:
  compile:
    - add: [-D__DAV_C310__, -mllvm --cce-aicore-jump-expand=true]
    - {add: [-mllvm -cce-block-local-relocate=false], when: {debug: oom}}
    - {add: [-D__ASCENDC_ENABLE_VEC_TAIL_TILING_COPY__], when: {kernel_type: MIX_AIC_1_2}, unless: {dump: relayed}}
    - {add: [-DRAW_AIC_ONLY_DUMP_TENSOR], when: {kernel_type: AIC_ONLY}, unless: {binary: untyped}}
    - {add: [-DRAW_AIC_ONLY_DUMP_TENSOR], when: {dump: relayed}}
    - {add: [-DHIGH_PERFORMANCE_], requires: [-DHIGH_PERFORMANCE=1]}
  options:
    - replace: {-mllvm -cce-aicore-dcci-before-kernel-end=false: --cce-no-dcache-flush}
      unless: {binary: relocatable}
toolchains:
  cpu-debug:
    values: {simulator: Ascend950PR_9599, model: pem_davinci}
