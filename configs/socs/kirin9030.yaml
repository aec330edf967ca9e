format: 1
name: Kirin9030
extends: kirin
description: Kirin 9030
values: {npu_arch: 3113, cores: {cube: dav-l311}}
