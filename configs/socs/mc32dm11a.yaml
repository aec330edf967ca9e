format: 1
name: MC32DM11A
extends: ascend-m510
description: MC32DM11A
parts: [MC32DM11AA, MC32DM11AB, MC32DM11AC]
values: {since_release: "9.1"}
