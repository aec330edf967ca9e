format: 1
name: host
description: This machine, with its own C++ compiler
toolchain: host
