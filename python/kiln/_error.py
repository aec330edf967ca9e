"""The exception."""


class CompileError(Exception):
    """Whatever kiln could not do. Its message says what is wrong, where, and what to do.

    Attributes:
        kind: One of "configuration", "toolchain", "source", "missing_header", "link", "backend", "crash",
            "killed", "timeout", "cancelled", "io" and "internal".
        output: What the failed tool printed, or "" if no tool failed.
        command: The failed tool's command as a line that a shell can run again, or "".
    """

    def __init__(self, message: str, kind: str = "internal", output: str = "", command: str = "") -> None:
        super().__init__(message)
        self.kind = kind
        self.output = output
        self.command = command
