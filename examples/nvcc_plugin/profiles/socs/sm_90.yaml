format: 1
name: sm_90
extends: sm_80
description: NVIDIA Hopper
aliases: [H100]
values: {sm: 90}
