"""The two kinds of expected failure: bad input from the user, and a fault of the server or the harness."""


class InputError(Exception):
    """Bad input or config. The message names the file, the cause and the remedy; the exit status is 2."""


class BrokenAttempt(Exception):
    """The server or the harness failed, so the drive is not scored and is retried. The message says why."""
