format: 1
name: Ascend350
extends: ascend-c310
description: Ascend 350
parts: [Ascend350_354f, Ascend350_355e]
values: {since_release: "9.1"}
