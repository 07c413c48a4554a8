"""Takes the user's own servers for the length of a command, and leaves them as they were found."""

import contextlib
import logging
import threading
from collections.abc import Iterator
from dataclasses import replace

from orchestrator.config.server_address import ServerAddress
from orchestrator.errors import Unavailable
from orchestrator.runtimes.job_runner import ContainerEnded
from orchestrator.supervision.attached_server import AttachedServer, check_attached
from orchestrator.supervision.attachment import attachments
from orchestrator.supervision.context import RunContext
from orchestrator.supervision.slot import open_slot

log = logging.getLogger(__name__)


@contextlib.contextmanager
def attached(context: RunContext) -> Iterator[RunContext]:
    """The context in which slots can use those servers. All slots must be closed before this ends."""
    engines = [arm.engine for arm in context.arms.values()]
    with attachments(engines) as held:
        for part in {part.name: part for engine in engines for part in engine.parts}.values():
            if part.server_address:
                check_attached(part)
                log.info(
                    f"{part.name} uses your server at {part.server_address}, "
                    "so episodes run one at a time, from this machine."
                )
        context = replace(context, attachments=held)
        try:
            yield context
        finally:
            for address, attachment in held.items():
                if attachment.state:
                    _restore(context, address)


def _restore(context: RunContext, address: ServerAddress) -> None:
    """From a new slot, since the run's own may be what has failed."""
    attachment, title = context.attachments[address], f"the server at {address}"
    arm = next(
        arm for arm in context.arms.values() for part in arm.engine.parts if part.server_address == address
    )
    if not attachment.is_lost:
        log.info(f"Restoring the town, weather and settings of {title}.")
    try:
        with open_slot(replace(context, stop=threading.Event()), arm, None) as slot:
            for server in slot.servers:
                if isinstance(server, AttachedServer) and server.attachment is attachment:
                    server.restore()
    except (Unavailable, ContainerEnded, OSError, KeyboardInterrupt) as error:
        if attachment.state:
            cause = str(error).partition(". ")[0].replace(title, "it") or "you interrupted that"
            log.warning(
                f"Could not restore {title} ({cause}), so it may still be synchronous and hold the last drive's "
                "actors. The next command that uses it restores it."
            )
