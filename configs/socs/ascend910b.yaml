format: 1
name: Ascend910B
extends: ascend-v220
description: Atlas A2
note: the Atlas A2 family, dav-2201; for the first-generation chip that is also called 910B, use Ascend910
parts: [Ascend910B1, Ascend910B2, Ascend910B2C, Ascend910B3, Ascend910B4, Ascend910B4-1]
aliases: [A2]
device_names: [AscendA2G3]
