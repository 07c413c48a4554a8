"""A full disk pauses the study, since it would use up the attempts of every episode that is left."""

import os
import shutil
import tempfile
from pathlib import Path

from orchestrator.errors import Paused

LEAST_MB = 20


def shortage(study: Path) -> str | None:
    """A message for the user if the study's disk or the temporary one is full, else None."""
    # `tempfile` silently passes over a TMPDIR that it cannot write to, but an agent's native code does not.
    temporary = [folder for folder in (os.environ.get("TMPDIR"), tempfile.gettempdir()) if folder]
    disks = [("the disk", study, ""), *(("the temporary disk", Path(f), " or set TMPDIR") for f in temporary)]
    for disk, folder, other_remedy in disks:
        if folder.is_dir() and (free_mb := shutil.disk_usage(folder).free / 1e6) < LEAST_MB:
            return (
                f"{disk} is full ({free_mb:.0f} MB free for {folder}); "
                f"free some space{other_remedy}, then repeat the command"
            )
    return None


def require_space(study: Path) -> None:
    if diagnosis := shortage(study):
        raise Paused(diagnosis)
