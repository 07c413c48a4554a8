"""Takes the user's own servers for the length of a command, and leaves them as they were found."""

import contextlib
import logging
import threading
from collections.abc import Iterator
from dataclasses import replace

from orchestrator.config.arms import Arm
from orchestrator.errors import Unavailable
from orchestrator.runtimes.job_runner import ContainerEnded
from orchestrator.supervision.attached_server import AttachedServer, check_attached
from orchestrator.supervision.attachment import Attachment, attachments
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
        context = replace(context, attachments=held)
        try:
            yield context
        finally:
            for address, attachment in held.items():
                if attachment.state:
                    users = (arm for arm in context.arms.values() if _uses(arm, attachment, context))
                    _restore(context, next(users), attachment, f"the server at {address}")


def _uses(arm: Arm, attachment: Attachment, context: RunContext) -> bool:
    addresses = filter(None, (part.server_address for part in arm.engine.parts))
    return any(context.attachments[address] is attachment for address in addresses)


def _restore(context: RunContext, arm: Arm, attachment: Attachment, title: str) -> None:
    """From a new slot, since the run's own may be what has failed."""
    if not attachment.is_lost:
        log.info(f"Restoring the town, weather and settings of {title}.")
    try:
        with open_slot(replace(context, stop=threading.Event()), arm, None) as slot:
            for server in slot.servers:
                if isinstance(server, AttachedServer) and server.attachment is attachment:
                    server.restore()
    except (Unavailable, ContainerEnded, OSError, KeyboardInterrupt) as error:
        if attachment.state:
            cause = str(error).partition(". ")[0] or "you interrupted that"
            log.warning(
                f"Could not restore {title} ({cause}), so it may still be synchronous and hold the last drive's "
                "actors. The next command that uses it restores it."
            )
