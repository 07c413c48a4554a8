"""Ends a process that has used the CARLA client, which can abort or hang while the interpreter shuts down."""

import contextlib
import os
import sys
import traceback
from typing import Iterator


@contextlib.contextmanager
def exit_afterwards() -> Iterator[None]:
    """Exit at once when the block ends: with 0, or with 1 and a traceback if it raised."""
    status = 0
    try:
        yield
    except Exception:
        traceback.print_exc()
        status = 1
    sys.stdout.flush()
    os._exit(status)
