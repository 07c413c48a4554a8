"""The two ways in which the stand-in says no."""


class SetupError(Exception):
    """A bad option or file, or a taken port: one line for the user, and exit status 2."""


class Refused(Exception):
    """A well-formed request that the simulator turns down: a RuntimeError in the client."""
