format: 1
name: Ascend910_93
extends: ascend-v220
description: Atlas A3
parts: [Ascend910_9362, Ascend910_9363, Ascend910_9372, Ascend910_9381, Ascend910_9382, Ascend910_9391,
        Ascend910_9392]
# The numbers are the runtime's chip ids.
aliases: [A3, Ascend910C, "250", "251", "252", "253", "254", "255", "256"]
