format: 1
name: KirinX90
extends: kirin
description: Kirin X90
values: {npu_arch: 3003, cores: {cube: dav-l300}}
