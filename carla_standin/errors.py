"""The stand-in's errors: one for its set-up, and one for a client's request."""


class SetupError(Exception):
    """A bad option or file, or a taken port: one line for the user, and exit status 2."""


class Refused(Exception):
    """A well-formed request that the simulator turns down: a RuntimeError in the client."""
