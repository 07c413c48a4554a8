"""The errors that blame the user's input, and the machinery."""


class InputError(Exception):
    """Bad input or config. The message names the file, the cause and the remedy; the exit status is 2."""


class BrokenAttempt(Exception):
    """The machinery failed, so whatever was driven must not count. The message is the user's reason."""
