"""The one error type that commands report without a traceback."""


class NreError(ValueError):
    """Bad input or an impossible request. The message names the cause and the remedy."""
