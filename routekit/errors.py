"""The one error that blames the user's input."""


class InputError(Exception):
    """Bad input or config. The message names the file, the cause and the remedy; the exit status is 2."""
