# Atlas A2 and A3: separate cube and vector cores.
format: 1
name: ascend-v220
abstract: true
extends: ascend-wide
values:
  npu_arch: 2201
  cores: {cube: dav-c220-cube, vec: dav-c220-vec}
  accepted_kernel_types: [AIV_ONLY, AIC_ONLY, MIX_AIV_1_0, MIX_AIC_1_0, MIX_AIC_1_1, MIX_AIC_1_2]
  other_kernel_types: warn
  super_kernel: true
  not_in_super_kernels: [MoeInitRoutingV2, MoeInitRoutingV3, MoeInitRoutingQuant]
  ffts: true
  run_config: true
  intercore_sync: true
  jit_default: false
  sanitizer: true
  sanitizer_stubs: [tools/mssanitizer/lib64/libsanitizer_stub_dav-c220-vec.a,
                    tools/mssanitizer/lib64/libsanitizer_stub_dav-c220-cube.a]
  # An instruction's 32 bits from the top: '.' is any bit, and '*' fills the gap. The first list to match wins.
  opcodes:
    cube: &opcodes
      scalar: [1000000001000000*]
      vec: [100*, 011010111*, 011100001*, 0111*0001...]
      cube: [1111*, 1100*, 011*]
    vec: *opcodes
    hard_sync: [010000011110.1*, 0100000111110*]
flags:
  compile:
    - {add: [--cce-enable-sanitizer, -gline-tables-only], when: {sanitizer: true}}
    - {replace: {-gline-tables-only: -g}, unless: {since: 9.1}}
toolchains:
  ccec:
    values:
      sanitizer_stubs: [tools/mssanitizer/lib64/libsanitizer_stub_dav-c220-cube.a,
                        tools/mssanitizer/lib64/libsanitizer_stub_dav-c220-vec.a]
    flags:
      compile:
        - add: [-mllvm -cce-aicore-stack-size=32768, -mllvm -cce-aicore-function-stack-size=32768,
                -mllvm -cce-aicore-record-overflow=false, -mllvm -cce-aicore-addr-transform]
  cpu-debug:
    values: {simulator: Ascend910B1, model: pem_davinci, cce_aicore: 220, chip_macro: __DAV_C220__}
