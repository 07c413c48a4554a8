"""The errors for a run that cannot go on because of the machine. Bad input is `routekit.errors.InputError`."""


class Unavailable(Exception):
    """The run cannot go on. The message gives the cause and the remedy; the exit status is 1."""


class Paused(Unavailable):
    """The study is stopped on every node until the user has dealt with the cause."""


def disk_full(error: OSError) -> str:
    return f"the disk is full ({error}); free some space, then repeat the command"
