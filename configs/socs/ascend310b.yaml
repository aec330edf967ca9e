format: 1
name: Ascend310B
extends: ascend-regbase
description: Atlas 200I/500 A2
parts: [Ascend310B1, Ascend310B2, Ascend310B3, Ascend310B4]
aliases: [200I A2, 500 A2, dav-3002, "3002"]
values:
  npu_arch: 3002
  cores: {cube: dav-m300}
  untyped: {core_type: VectorCore, unit: AIV, meta: 1}
toolchains:
  ccec:
    flags:
      merge: [{replace: {-n: -z separate-code}}]
      link: [{drop: [-n], add: [-z separate-code]}]
  cpu-debug:
    values: {simulator: Ascend310B1, model: pem_davinci, cce_aicore: 300, chip_macro: __DAV_M300__}
