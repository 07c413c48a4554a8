"""Writes each input to inputs.jsonl before the agent gets it, so the record is complete however the attempt ends."""

# ruff: noqa: PTH110, PTH112, PTH113, PTH116, PTH208 (paths stay text, for speed and so that links are not followed)
from __future__ import annotations

import contextlib
import errno
import importlib.util
import json
import os
import platform
import re
import stat
from pathlib import Path

from routekit.agents.inputs import packages, variables
from routekit.agents.inputs.hashes import Hashes, Stamp
from routekit.agents.inputs.roots import HIDDEN, PathRoots, packages_folder, tidy
from routekit.agents.inputs.system_calls import MAKES_FOLDER, RENAMES
from routekit.agents.inputs.writes import MANY_WRITES, Writes
from routekit.episode import inputs
from routekit.episode.inputs import ABSENT, CACHE, PACKAGES_ROOT, PROVIDED_ROOTS, REWRITTEN, WITHDRAWN, Inputs
from routekit.files import write_json

_SHARED_LIBRARY = re.compile(r"\.so(\.\d+)*$")


class Journal:
    def __init__(self, attempt: Path, roots: PathRoots, earlier: Inputs, agent_pid: int) -> None:
        self._attempt, self._roots, self._shared = attempt, roots, inputs.shared_folder(attempt)
        self._hashes = Hashes(self._shared / "hashes")
        self._earlier, self._agent_pid = earlier, agent_pid
        self._writes = Writes(self._shared)
        self._written_here: set[str] = set()  # paths, by this attempt
        self._caches: dict[str, str] = {}  # by path, the item of each file that the agent wrote and then read
        self._environment = dict(os.environ)
        self._unscanned: list[str] | None = []  # own source files; None once the environment has been copied
        self._noted: dict[str, str] = {}
        self._in_use: dict[str, tuple[Stamp, int, bool]] = {}  # by path: stamp, thread, whether it may write
        self._file = (attempt / inputs.FILE_NAME).open("w", buffering=1)

    def begin(self, sees_native_code: bool) -> None:
        self._file.write(json.dumps({"format": inputs.FORMAT, "native_reads": sees_native_code}) + "\n")
        self.note("python version", platform.python_version())

    def note(self, item: str, value: str, path: str | None = None) -> None:
        if self._noted.get(item) != value:
            self._noted[item] = value
            self._file.write(json.dumps([item, value, path and self._roots.hide(path)]) + "\n")

    def opened(self, path: str, flags: int, thread: int) -> int:
        """Record a file that is about to be opened. Returns the errno with which the call must fail, or 0."""
        path = tidy(path)
        if "/__pycache__" in path:
            return 0 if flags & (os.O_ACCMODE | os.O_CREAT) else self._bytecode(path)
        name = self._roots.name(path)
        if name is None or (flags & os.O_NOFOLLOW and path.rpartition("/")[0] == "/dev/shm"):  # shm_open
            return 0
        if flags & os.O_ACCMODE == os.O_WRONLY or flags & os.O_TRUNC:
            if os.access(path, os.W_OK) or not os.path.exists(path):
                self._wrote(path, name, whole_tree=flags == RENAMES)
        elif flags & os.O_CREAT and not os.path.lexists(path):
            self._wrote(path, name)
            if flags == MAKES_FOLDER:
                self._writes.made_folder(self._roots.hide(path))
        elif not flags & (os.O_DIRECTORY | os.O_PATH):
            self._read(path, name, thread, bool(flags & os.O_RDWR))
        return 0

    def listed(self, path: str) -> None:
        path = tidy(path)
        name = self._roots.name(path)
        if name and not name.startswith(PACKAGES_ROOT) and f"folder {name}" not in self._noted:
            self.note(f"folder {name}", self._entries(path), path)

    def tested(self, path: str) -> None:
        name = self._roots.name(path := tidy(path))
        if name and not self._writes.covers(name, path):
            self.note(f"path {name}", _what_is_at(path), path)

    def read_variable(self, name: str) -> None:
        if variables.counts(name) and self._roots.hide(name) == name:
            self.note(f"variable {name}", *variables.value_of(name, self._environment, self._roots))

    def copied_environment(self) -> None:
        """The agent has copied `os.environ`. Reads of the copy cannot be seen, so scan all its code from now on."""
        paths, self._unscanned = self._unscanned or [], None
        for path in paths:
            self._scan_file(path)

    def scan(self, source: str) -> None:
        for name in variables.looked_up_in(source):
            self.read_variable(name)

    def imported(self, modules: dict[str, str]) -> None:
        """Record which file each of these modules came from, since a new file can shadow an unchanged one.

        `carla` is left out, because each engine has its own.
        """
        for module, path in modules.items():
            name = self._roots.name(path := tidy(path))
            item, top_level = f"module {module}", module.partition(".")[0]
            if name and name.startswith(PACKAGES_ROOT):
                self._note_packages(path, name)
            if self._noted.get(item) == ABSENT:  # the agent has since installed it, or extended its path
                self.note(item, WITHDRAWN)
            elif name and name.startswith(PACKAGES_ROOT):
                if module == top_level:
                    self.note(item, PACKAGES_ROOT)
            elif name and top_level != "carla" and not self._writes.covers(name, path):
                self.note(item, name)
                if top_level not in modules and f"module {top_level}" not in self._noted:
                    self.note(f"module {top_level}", f"{name.partition('/')[0]} (a folder of modules)")

    def check_open_files(self) -> None:
        """Record each file that has changed in place while open or mapped, as its hash then no longer holds."""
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

    def probe(self, environment: dict[str, str], search_path: list[str]) -> None:
        """Record the current value of every input that earlier attempts used, before the agent reads it."""
        self._environment, now = environment, Inputs()
        for item in self._earlier.values:
            kind, _, name = item.partition(" ")
            if kind == "variable":
                now.add(item, *variables.value_of(name, environment, self._roots))
        for item, last_seen in self._earlier.paths.items():
            kind, _, name = item.partition(" ")
            path = self._roots.find(name, last_seen)
            if HIDDEN in path:  # it is compared when the agent gets there
                continue
            if kind == "path":
                now.add(item, _what_is_at(path), path)
            elif kind == "file" and not self._writes.covers(name, path):
                if not name.startswith(PACKAGES_ROOT) or packages_folder(path) in search_path:
                    now.add(item, self._content(path, _stamp(path)), path)
            elif kind == "folder":
                now.add(item, self._entries(path), path)
            elif kind == "package":
                folders = [*filter(packages_folder, search_path), last_seen]
                record = next(filter(None, (packages.installed(each).get(name) for each in folders)), None)
                now.add(item, packages.version(record) if record else ABSENT)
        now.paths = {item: self._roots.hide(path) for item, path in now.paths.items()}
        write_json(self._attempt / inputs.PROBE_FILE, vars(now), indent=None)

    def _bytecode(self, path: str) -> int:
        """ENOENT for a `.pyc` outside installed packages, else 0.

        Python trusts a `.pyc` by its source's size and time to the second. Hiding it makes Python read the source.
        """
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
            self.check_open_files()
        if self._writes.covers(name, path, os.path.realpath(path)):
            self._read_back(path, name, thread, may_write)
            return
        stamp = _stamp(path)
        if stamp is None and (os.path.exists(path) or _SHARED_LIBRARY.search(path)):
            return  # a pipe or a folder; or the loader on its way along LD_LIBRARY_PATH
        self.note(f"file {name}", self._content(path, stamp), path)
        if stamp:
            self._in_use[path] = stamp, thread, may_write or self._in_use.get(path, (False,))[-1]
        if stamp and path.endswith((".py", ".sh")) and not name.startswith(PROVIDED_ROOTS):
            if self._unscanned is None or not os.path.exists(f"/proc/{self._agent_pid}/task/{thread}"):
                self._scan_file(path)
            else:
                self._unscanned.append(path)

    def _scan_file(self, path: str) -> None:
        with contextlib.suppress(OSError):
            self.scan(Path(path).read_text(errors="replace"))

    def _read_back(self, path: str, name: str, thread: int, may_write: bool) -> None:
        """Record a read of a file that an agent wrote. It must then stay the same until an agent writes it again."""
        if may_write:
            self._wrote(path, name)
        elif path not in self._caches and not name.startswith("<TMPDIR>") and (stamp := _stamp(path)):
            names = name, path, os.path.realpath(path)
            count = self._writes.count(*names)
            races_another_slot = path in self._written_here and not self._writes.is_latest_ours(*names)
            if count < MANY_WRITES and not races_another_slot:
                with contextlib.suppress(FileNotFoundError):
                    # A node or container may have its own copy, so the folder's identity is part of the item.
                    folder = os.stat(f"{path.rpartition('/')[0]}/")
                    self._caches[path] = f"{CACHE}{count}-{folder.st_dev}-{folder.st_ino} {name}"
                    self.note(self._caches[path], self._content(path, stamp), path)
                if path in self._written_here:  # it may still be open for writing
                    self._in_use[path] = stamp, thread, True

    def _note_packages(self, path: str, name: str) -> bool:
        """Record the packages that own this file of site-packages. False if none does."""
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
        shown = (each for each in entries if not f"{self._shared}/".startswith(f"{path}/{each}/"))
        return "/".join(sorted(map(self._roots.hide, shown)))

    def _wrote(self, path: str, name: str, whole_tree: bool = False) -> None:
        self._written_here.add(path)
        if path in self._caches:
            self.note(self._caches[path], WITHDRAWN)
        if names := self._writes.add(name, self._roots.hide(path), whole_tree):
            self._file.write(json.dumps({"wrote": names}) + "\n")


def _what_is_at(path: str) -> str:
    """`a file`, `a folder` or ABSENT. A socket or a pipe counts as absent."""
    return "a file" if os.path.isfile(path) else "a folder" if os.path.isdir(path) else ABSENT


def _stamp(path: str) -> Stamp | None:
    """The file's stamp, or None unless it is a regular file."""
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
