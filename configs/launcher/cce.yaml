# What the launcher may cache on the lines of bisheng and ccec. docs/launcher.md explains the keys.
format: 1
compilers: [bisheng, ccec]
toolchain: bisheng
languages: [cce, asc]
extensions: [.cce, .asc]
environment: [ASCEND_HOME_PATH]
flags: [--cce-aicore-*, --asc-aicore-lang, --npu-arch=*, --npu-soc=*, --cce-auto-sync*, --cce-disable-*,
        --cce-enable-sanitizer, --cce-enable-oom, --cce-enable-print, --cce-host-only, --cce-ignore-always-inline=*,
        --cce-long-*, --cce-mask-opt, --cce-no-dcache-flush, --cce-simd-vf-fusion=*, --enable-simt, --sanitizer,
        -fcce-kernel-launch-custom,
        -Xaicore-start, -Xaicore-end, -Xhost-start, -Xhost-end, -Xclang -fcce-vf-vl=*, -mllvm -api-deps-filter,
        -mllvm -cce-aicore-*, -mllvm --cce-aicore-*, -mllvm -cce-block-*, -mllvm -cce-v*]
# The compiler then appends to launch headers in that folder.
side_outputs: [-DGEN_ACLRT*]
# Other chips have no rules of their own, and take the toolchain's.
socs:
  Ascend910B: ["*-arch=dav-c220*", --npu-arch=dav-2201]
  Ascend950: ["*-arch=dav-c310*", --npu-arch=dav-3510, --npu-arch=dav-3101]
  Ascend310P: ["*-arch=dav-m200*", --npu-arch=dav-2002]
  Ascend310B: ["*-arch=dav-m300*", --npu-arch=dav-3002]
  Ascend910: ["*-arch=dav-c100*", --npu-arch=dav-1001]
