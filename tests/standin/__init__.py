"""A test double for the CANN toolkit. It compiles kernels for the host, with clang++, so that tests can call them.

It shows that kiln's commands and generated sources fit together. It says nothing about a real compiler or device.
"""
from .binary import Binary, read_sections
from .toolkit import Toolkit

__all__ = ["Binary", "Toolkit", "read_sections"]
