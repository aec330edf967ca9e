format: 1
name: MC62
extends: ascend-m510
description: MC62
parts: [MC62CM12A*, MC62DM22A*, MC62CM13AA, MC62CM13AB, MC62DM23AA, MC62DM23AB]
