"""The package's own exceptions."""


class Error(RuntimeError):
    """The library refused a call. `status` is the C API's, such as "TW_NO_KERNEL"."""

    def __init__(self, message: str, status: str = "") -> None:
        super().__init__(message)
        self.status = status


class BuildError(Error):
    """Kernels could not be built. The message is that of configure or of the compiler."""
