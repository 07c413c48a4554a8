"""The error that blames the machinery, as `routekit.errors.InputError` blames the input."""


class Unavailable(Exception):
    """The run cannot go on. The message gives the cause and the remedy; the exit status is 1."""


class Paused(Unavailable):
    """The study should not go on, on any node, until the user has looked."""


def disk_full(error: OSError) -> str:
    return f"the disk is full ({error}); free some space, then repeat the command"
