"""Lets an agent in a container write to its working folder, and keeps those files in its home."""

import contextlib
import logging
import time
import uuid
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from orchestrator.config.secrets import Secrets
from orchestrator.runtimes.agent_home import HOME_IN_CONTAINER
from orchestrator.runtimes.job_runner import SCRIPT, ContainerEnded, JobRunner, listen
from orchestrator.runtimes.slot_spec import ContainerSpec, SlotSpec
from orchestrator.supervision.context import POLL_S

SAVED_FOLDER = "working-folder"  # in the agent's home
COPY_S = 600.0
MOST_ENTRIES = (
    300  # of a working folder that is mounted entry by entry; more would slow each container's start
)
# Copies the files under $1 that are newer than the file $2 to the folder $3, and prints that folder if there were any.
_COPY = r"""
cd "$1" || exit 0
mapfile -d '' files < <(find . -xdev -type f -newer "$2" -print0 2>/dev/null)
((${#files[@]})) || exit 0
mkdir -p "$3" && printf '%s\0' "${files[@]}" | xargs -0 cp -p --parents -t "$3" && echo "$3"
"""

log = logging.getLogger(__name__)


@contextlib.contextmanager
def writable_working_folder(spec: SlotSpec) -> Iterator[SlotSpec]:
    """The slot, changed so that the agent can add files to a working folder that would be mounted read-only.

    A new folder in its home takes that one's place, and each entry of the original is mounted in it, read-only.
    """
    container = spec.agent_container
    home, workdir = container.home, container.workdir
    entries = list(workdir.iterdir()) if home and workdir and _is_read_only(container, workdir) else None
    if not home or entries is None or len(entries) > MOST_ENTRIES:
        yield spec
        return
    folder = home.folder / _new_name()
    folder.mkdir(parents=True)
    with contextlib.ExitStack() as stack:
        stack.callback(_keep_if_used, folder, home.folder)
        for entry in entries:
            stack.enter_context(_mount_point(entry, folder / entry.name))
        mounted = [entry for entry in entries if not entry.is_symlink() and entry.exists()]
        read_only = (*(path for path in container.read_only if path != workdir), *mounted)
        yield spec.with_containers(
            {spec.agent_role: replace(container, read_only=read_only, behind_workdir=folder)}
        )


def _is_read_only(container: ContainerSpec, folder: Path) -> bool:
    return any(map(folder.is_relative_to, container.read_only)) and not any(
        map(folder.is_relative_to, container.writable)
    )


@contextlib.contextmanager
def _mount_point(entry: Path, place: Path) -> Iterator[None]:
    """Docker would create it as root. A link is copied, since mounting it would show what it leads to.

    Nothing protects that copy, so whatever the agent has put in its place is kept.
    """
    target = entry.readlink() if entry.is_symlink() else None
    if target:
        place.symlink_to(target)
    elif entry.is_dir():
        place.mkdir()
    else:
        place.touch()
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            if not target and place.is_dir():
                place.rmdir()
            elif not target or place.readlink() == target:
                place.unlink()


def _keep_if_used(folder: Path, home: Path) -> None:
    try:
        folder.rmdir()
    except OSError:
        log.info(
            f"What the agent added to its working folder is saved in its home, as {folder.relative_to(home)}."
        )


def _new_name() -> str:
    return f"{SAVED_FOLDER}/{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:6]}"


def save_working_folder(container: ContainerSpec, runner: JobRunner, secrets: Secrets) -> None:
    """Copy the agent's new files to its home, if its working folder exists only inside its container."""
    workdir, mounts = container.workdir, (*container.read_only, *container.writable)
    if (
        not container.home
        or not workdir
        or container.behind_workdir
        or any(map(workdir.is_relative_to, mounts))
    ):
        return
    name = _new_name()
    paths = (workdir, runner.folder / SCRIPT, HOME_IN_CONTAINER / name)
    with contextlib.suppress(ContainerEnded, OSError):
        job = runner.start("save", ["bash", "-c", _COPY, "save", *map(str, paths)])
        deadline = time.monotonic() + COPY_S
        while job.status is None and time.monotonic() < deadline:
            listen([runner], POLL_S)
        status = job.status
        runner.stop(job)
        output = job.log.recent(secrets).strip()
        if status != 0:
            log.warning(
                f"Not all that the agent wrote to {workdir} inside its container could be saved: "
                f"{output[-300:] or 'copying took too long'}. Let it write under $SAVE_PATH or ~ instead."
            )
        elif name in output:
            log.info(
                f"What the agent wrote to {workdir} inside its container is saved in its home, as {name}."
            )
