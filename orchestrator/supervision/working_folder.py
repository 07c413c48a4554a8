"""Saves what an agent wrote to its working folder, where that folder exists only inside its container."""

import contextlib
import logging
import time
import uuid

from orchestrator.config.secrets import Secrets
from orchestrator.runtimes.agent_home import HOME_IN_CONTAINER
from orchestrator.runtimes.job_runner import SCRIPT, ContainerEnded, JobRunner, listen
from orchestrator.runtimes.slot_spec import ContainerSpec
from orchestrator.supervision.context import POLL_S

SAVED_FOLDER = "working-folder"  # in the agent's home
COPY_S = 600.0
# Copies the files under $1 that are newer than the file $2 to the folder $3, and prints that folder if there were any.
_COPY = r"""
cd "$1" || exit 0
mapfile -d '' files < <(find . -xdev -type f -newer "$2" -print0 2>/dev/null)
((${#files[@]})) || exit 0
mkdir -p "$3" && printf '%s\0' "${files[@]}" | xargs -0 cp -p --parents -t "$3" && echo "$3"
"""

log = logging.getLogger(__name__)


def save_working_folder(container: ContainerSpec, runner: JobRunner, secrets: Secrets) -> None:
    """Copy the agent's new files to its home, which outlasts the container. Each container gets its own folder."""
    workdir, mounts = container.workdir, (*container.read_only, *container.writable)
    if not container.home or not workdir or any(map(workdir.is_relative_to, mounts)):
        return
    name = f"{SAVED_FOLDER}/{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:6]}"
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
