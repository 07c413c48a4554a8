"""A study on disk: its manifest, and the lock that gives it one writer."""

import contextlib
import hashlib
import json
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from orchestrator.study import FORMAT, MANIFEST
from orchestrator.study.attempts import Attempts
from orchestrator.study.inputs import StudyInputs
from orchestrator.study.locks import LOCK, take_lock
from orchestrator.study.manifest import Manifest
from routekit.errors import InputError
from routekit.files import write_atomically

STUDIES = Path("studies")
EARLY_ENTRIES = {"running", "inputs", "launches", "agent-home", "maps", "mapping.json", "registration.json"}


class StudyFolder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().resolve()
        self.attempts = Attempts(self.folder)
        # It marks the study's containers and scratch folders.
        self.label = hashlib.sha256(bytes(self.folder)).hexdigest()[:10]

    @property
    def exists(self) -> bool:
        return (self.folder / MANIFEST).exists()

    def manifest(self) -> Manifest:
        path = self.folder / MANIFEST
        try:
            data = json.loads(path.read_bytes())
            if data["format"] > FORMAT:
                raise InputError(f"{path}: a later release wrote this study; upgrade carla-orchestrator")
            if data["format"] == 1:
                from orchestrator.study.migrations import manifest_from_format_1  # it imports the route code

                data = manifest_from_format_1(data, self.folder)
            return Manifest.model_validate(data)
        except OSError as error:
            raise InputError(
                f"{self.folder} is not a study, as it has no {MANIFEST}; give a run's --out folder"
            ) from error
        except (ValueError, ValidationError, KeyError, TypeError) as error:
            raise InputError(
                f"{path} is damaged, or is not a study's manifest; restore it from a copy"
            ) from error

    def save(self, manifest: Manifest) -> None:
        write_atomically(self.folder / MANIFEST, manifest.model_dump_json(indent=1))

    def set_aside(self) -> Path:
        """Move the attempts and outputs away, so that a fresh start neither counts nor shows them."""
        aside = new_folder("try", self.folder / "set-aside")
        aside.mkdir()
        for pattern in (
            "episodes",
            "results",
            "bench2drive",
            "rescored",
            "summary.json",
            "table.*",
            "episodes.csv",
            "report.html",
            "maps",
        ):
            for path in list(self.folder.glob(pattern)):
                path.rename(aside / path.name)
        StudyInputs(self.folder).forget()
        return aside

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the study's lock. If the folder is new and never becomes a study, it is removed again."""
        is_new = not self.folder.exists()
        try:
            if not is_new and not self.exists:
                self._require_empty()
            self.folder.mkdir(parents=True, exist_ok=True)
            lock = take_lock(self.folder / LOCK)
        except OSError as error:
            raise InputError(
                f"{self.folder} cannot hold a study ({error.strerror}); choose another --out"
            ) from error
        if lock is None:
            raise InputError(
                f"{self.folder}: another orchestrator is running this study; see `orchestrator status`"
            )
        with lock:
            try:
                yield
            finally:
                if is_new and {path.name for path in self.folder.iterdir()} <= {LOCK, "inputs"}:
                    shutil.rmtree(self.folder)

    def _require_empty(self) -> None:
        """Refuse a folder with other files. What a run wrote before its first episode may be there."""
        names = {path.name for path in self.folder.iterdir()}
        ours = EARLY_ENTRIES if LOCK in names else set()
        if any(not name.startswith(".") for name in names - ours):
            raise InputError(
                f"{self.folder} holds other files and is not a study; choose a new or empty folder"
            )


def new_folder(kind: str, parent: Path = STUDIES) -> Path:
    """A path in `parent` that does not exist yet, named after `kind` and the time. The folder is not created."""
    name = time.strftime(f"{kind}-%Y%m%d-%H%M%S")
    try:
        parent.mkdir(parents=True, exist_ok=True)
        for folder in (parent / f"{name}{f'-{number}' if number else ''}" for number in range(1000)):
            if not folder.exists():
                return folder
    except OSError as error:
        raise InputError(f"{parent} cannot hold a study ({error.strerror}); give --out") from error
    raise InputError(f"{parent} has no free name for a study; give --out")
