format: 1
name: sm_80
description: NVIDIA Ampere
aliases: [A100]
toolchain: nvcc
values: {sm: 80}
