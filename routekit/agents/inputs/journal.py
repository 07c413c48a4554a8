"""Writes down each input before the agent gets it, so that the record is whole whenever the attempt ends."""

# ruff: noqa: PTH110, PTH116, PTH208 (paths stay text, for speed and so that links are not followed)
from __future__ import annotations

import contextlib
import errno
import fcntl
import importlib.util
import json
import os
import platform
import re
import stat
from collections import Counter
from pathlib import Path

from routekit.agents.inputs import packages
from routekit.agents.inputs.hashes import Hashes, Stamp
from routekit.agents.inputs.roots import Roots, packages_folder, tidy
from routekit.agents.inputs.system_calls import MAKES_FOLDER
from routekit.episode import inputs
from routekit.episode.inputs import ABSENT, PACKAGES_ROOT, REWRITTEN, Inputs
from routekit.files import write_json

_MANY_FILES = 100  # after these, a folder that the agent made counts as its own, whatever else appears in it
_SHARED_LIBRARY = re.compile(r"\.so(\.\d+)*$")


class Journal:
    def __init__(self, attempt: Path, roots: Roots) -> None:
        self._attempt, self._roots, self._shared = attempt, roots, inputs.shared_folder(attempt)
        self._hashes = Hashes(self._shared / "hashes")
        self._written = inputs.read_written(self._shared)
        self._files_in_new_folders: Counter[str] = Counter()
        self._noted: dict[str, str] = {}
        self._in_use: dict[str, tuple[Stamp, int, bool]] = {}  # by path: stamp, thread, whether it may write
        self._file = (attempt / inputs.FILE_NAME).open("w", buffering=1)

    def begin(self, sees_native_code: bool) -> None:
        self._file.write(json.dumps({"format": inputs.FORMAT, "native_reads": sees_native_code}) + "\n")
        self.note("python version", platform.python_version())

    def note(self, item: str, value: str, path: str | None = None) -> None:
        if self._noted.get(item) != value:
            self._noted[item] = value
            self._file.write(json.dumps([item, value, path]) + "\n")

    def opened(self, path: str, flags: int, thread: int) -> int:
        """The errno that the call must fail with, or 0."""
        path = tidy(path)
        if "/__pycache__" in path:
            return 0 if flags & (os.O_ACCMODE | os.O_CREAT) else self._bytecode(path)
        name = self._roots.name(path)
        if name is None:
            return 0
        if flags & os.O_ACCMODE == os.O_WRONLY or flags & os.O_TRUNC:
            if os.access(path, os.W_OK) or not os.path.exists(path):
                self._wrote(path, name)
        elif flags & os.O_CREAT and not os.path.lexists(path):
            self._wrote(path, name)
            if flags == MAKES_FOLDER:
                self._files_in_new_folders[path] = 0
        elif not flags & (os.O_DIRECTORY | os.O_PATH):
            self._read(path, name, thread, bool(flags & os.O_RDWR))
        return 0

    def listed(self, path: str) -> None:
        path = tidy(path)
        name = self._roots.name(path)
        if name and not name.startswith(PACKAGES_ROOT) and f"folder {name}" not in self._noted:
            self.note(f"folder {name}", self._entries(path), path)

    def imported(self, modules: dict[str, str]) -> None:
        """Modules' files by name. Some came before the watch began, and a new file can hide an unchanged one.

        Each engine has its own `carla`, wherever that lies.
        """
        for module, path in modules.items():
            name = self._roots.name(path := tidy(path))
            if name and name.startswith(PACKAGES_ROOT):
                self._note_packages(path, name)
            elif (
                name
                and module.partition(".")[0] != "carla"
                and not inputs.is_written((name, path), self._written)
            ):
                self.note(f"module {module}", name)

    def look_at_open_files(self) -> None:
        """A file that changes in place while it is open or mapped is no longer what was hashed."""
        held: dict[int, str] = {}
        for path, (stamp, thread, may_write) in list(self._in_use.items()):
            name, now = self._roots.name(path) or path, _stamp(path)
            changed = now is not None and now.inode == stamp.inode and now[:3] != stamp[:3]
            if changed and may_write:
                self._wrote(path, name)
            elif changed:
                self.note(f"file {name}", REWRITTEN, path)
            if thread not in held:
                held[thread] = _held_by(thread)
            if changed or not (may_write or os.path.realpath(path) + "\n" in held[thread]):
                del self._in_use[path]

    def probe(self, earlier: Inputs, variables: Inputs, search_path: list[str]) -> None:
        """Write down today's value of all that earlier attempts used, before the agent gets as far as that."""
        now = variables
        for item, last_seen in earlier.paths.items():
            kind, _, name = item.partition(" ")
            path = self._roots.find(name, last_seen)
            if kind == "file" and not inputs.is_written((name, path), self._written):
                if not name.startswith(PACKAGES_ROOT) or packages_folder(path) in search_path:
                    now.add(item, self._content(path, _stamp(path)), path)
            elif kind == "folder":
                now.add(item, self._entries(path), path)
            elif kind == "package":
                folders = [*filter(packages_folder, search_path), last_seen]
                record = next(filter(None, (packages.installed(each).get(name) for each in folders)), None)
                now.add(item, packages.version(record) if record else ABSENT)
        write_json(self._attempt / inputs.PROBE_FILE, vars(now), indent=None)

    def _bytecode(self, path: str) -> int:
        """Python trusts a `.pyc` by its source's size and second, so outside packages it is told there is none."""
        try:
            source = importlib.util.source_from_cache(path)
        except ValueError:
            return 0
        name = self._roots.name(source)
        if name is None or (name.startswith(PACKAGES_ROOT) and self._note_packages(source, name)):
            return 0
        return errno.ENOENT

    def _read(self, path: str, name: str, thread: int, may_write: bool) -> None:
        if name.startswith(PACKAGES_ROOT) and self._note_packages(path, name):
            return
        if path in self._in_use and self._in_use[path][0] != _stamp(path):
            self.look_at_open_files()
        if inputs.is_written((name, path, os.path.realpath(path)), self._written):
            return
        stamp = _stamp(path)
        if stamp is None and (os.path.exists(path) or _SHARED_LIBRARY.search(path)):
            return  # a pipe or a folder; or the loader on its way along LD_LIBRARY_PATH
        self.note(f"file {name}", self._content(path, stamp), path)
        if stamp:
            self._in_use[path] = stamp, thread, may_write or self._in_use.get(path, (False,))[-1]

    def _note_packages(self, path: str, name: str) -> bool:
        """False for a file among the packages that belongs to none."""
        folder, top_level = packages_folder(path) or "", (name + "/").split("/")[1]
        if top_level.endswith(("-info", ".pth", ".egg-link")):  # libraries read every package's metadata
            return True
        owners = packages.owners(folder, top_level)
        for owner in owners:
            self.note(f"package {owner}", packages.version(packages.installed(folder)[owner]), folder)
        return bool(owners)

    def _content(self, path: str, stamp: Stamp | None) -> str:
        try:
            return self._hashes.of(path, stamp) if stamp and os.access(path, os.R_OK) else ABSENT
        except FileNotFoundError:  # removed just now
            return ABSENT

    def _entries(self, path: str) -> str:
        try:
            entries = set(os.listdir(path)) - {"__pycache__"}
        except OSError:
            return ""
        return "/".join(
            sorted(each for each in entries if not f"{self._shared}/".startswith(f"{path}/{each}/"))
        )

    def _wrote(self, path: str, name: str) -> None:
        """Shared at once: another slot may read the file before this attempt ends."""
        if inputs.is_written([name], self._written):
            return
        names, folder = [name, path], path.rpartition("/")[0]
        if folder in self._files_in_new_folders:
            self._files_in_new_folders[folder] += 1
            if self._files_in_new_folders[folder] > _MANY_FILES:
                names = [each.rpartition("/")[0] + "/" for each in names]
        self._written.update(names)
        self._shared.mkdir(exist_ok=True)
        with (self._shared / inputs.WRITTEN_FILE).open("a") as file:
            fcntl.lockf(file, fcntl.LOCK_EX)  # appending is not atomic on NFS
            header = "" if file.seek(0, os.SEEK_END) else json.dumps({"format": inputs.FORMAT}) + "\n"
            file.write(header + json.dumps(names) + "\n")


def _stamp(path: str) -> Stamp | None:
    """None unless it is a regular file."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return Stamp.of(status) if stat.S_ISREG(status.st_mode) else None


def _held_by(thread: int) -> str:
    """A line that ends in the path of each file that the thread's process has open or mapped."""
    lines = []
    with contextlib.suppress(OSError):
        lines.append(os.fsdecode(Path(f"/proc/{thread}/maps").read_bytes()))
        for descriptor in Path(f"/proc/{thread}/fd").iterdir():
            with contextlib.suppress(OSError):
                lines.append(os.readlink(descriptor) + "\n")
    return "".join(lines)
