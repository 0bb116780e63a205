"""The one exception that configure reports as a message instead of a traceback."""


class ConfigureError(Exception):
    """Bad input or a missing tool. The message names the cause and, if it can, the cure."""


def require(holds: bool, reason: str) -> None:
    if not holds:
        raise ConfigureError(reason)
