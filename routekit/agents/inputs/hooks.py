"""The agent's end: starts the watcher, and tells it what only Python can see."""

# ruff: noqa: PTH109 (paths stay text, for speed and so that links are not followed)
from __future__ import annotations

import contextlib
import functools
import genericpath
import os
import signal
import socket
import sys
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any, Callable

from routekit.agents import BUILT_IN
from routekit.agents.inputs import system_calls, watcher
from routekit.agents.inputs.journal import Journal
from routekit.agents.inputs.roots import OUR_PACKAGES, Roots
from routekit.agents.inputs.variables import value_of, watch_variables
from routekit.episode import inputs
from routekit.episode.file import Setup
from routekit.episode.inputs import AgentRecord, Inputs
from routekit.errors import InputError

_PR_SET_PDEATHSIG = 1
_LIST_FOR_THEIR_CALLER = ("os", "glob", "pathlib")
# They list every folder on `sys.path`, for their own purposes.
_MODULE_FINDERS = ("importlib", "_frozen_importlib", "pkg_resources", "pkgutil", "zipimport")


class InputWatch:
    """Building one forks: the caller goes on in the child. Do so before any thread starts."""

    def __init__(self, setup: Setup, folder: Path, workdir: Path) -> None:
        self._folder, shared = folder, inputs.shared_folder(folder)
        self._earlier = _used_earlier(setup, shared)
        self._roots = Roots(setup, shared.parent, workdir, self._earlier)
        self._modules: set[str] = set()
        self._line, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        sys.stdout.flush()
        if child := os.fork():
            self._line.close()
            watcher.watch(child, theirs, lambda: Journal(folder, self._roots), self._earlier)
        theirs.close()
        system_calls.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        listener = system_calls.report_own_calls() if self._line.recv(1) == b"y" else None
        watcher.send_descriptor(self._line, listener)
        self._sees_native_code = listener is not None
        if listener is not None:
            os.close(listener)
        self._ask = functools.partial(watcher.ask, self._line)
        sys.addaudithook(self._audit)
        for owner, name in ((os.path, "exists"), (os.path, "isfile"), (Path, "exists"), (Path, "is_file")):
            setattr(owner, name, self._noting_absence(getattr(owner, name)))
        vars(genericpath).update(exists=os.path.exists, isfile=os.path.isfile)  # where pickle looks them up
        if not self._sees_native_code:  # the next best: what the config names is taken as read
            for part in filter(os.path.isfile, (workdir / part for part in setup.agent.config.split("+"))):
                self._ask("opened", str(part), os.O_RDONLY, os.getpid())

    def before_import(self) -> None:
        """Call it once the agent's variables are set."""
        variables = Inputs()
        for kind, _, name in (item.partition(" ") for item in self._earlier.values):
            if kind == "variable":
                variables.add(f"variable {name}", *value_of(name, os.environ.get(name), self._roots))
        self._ask("probe", vars(variables), sys.path)
        watch_variables(self._roots, functools.partial(self._ask, "note"))

    def catch_up(self) -> None:
        """Note the modules that were imported, and the open files that changed, since the last call."""
        new = {name: module for name, module in sys.modules.copy().items() if name not in self._modules}
        self._modules.update(new)
        # Not getattr: some libraries' lazy modules import more, or raise, when asked for an attribute.
        files = {
            name: object.__getattribute__(module, "__dict__").get("__file__")
            for name, module in new.items()
            if issubclass(type(module), ModuleType)
        }
        self._ask("imported", {name: file for name, file in files.items() if _is_absolute(file)})
        self._ask("look_at_open_files")

    def refuse_changes(self) -> None:
        """Spare the drive of an agent that has changed. The host checks again afterwards, and decides."""
        self.catch_up()
        if found := inputs.pending_changes(self._folder):
            raise InputError(inputs.refusal(found))

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("os.listdir", "os.scandir"):
            if _lists_for_the_agent(sys._getframe().f_back) and (path := _absolute(arguments[0] or ".")):
                self._ask("listed", path)
        elif self._sees_native_code:
            return
        elif event == "open" and (path := _absolute(arguments[0])):
            if error := self._ask("opened", path, arguments[2], os.getpid()):
                raise OSError(error, os.strerror(error), path)
        elif event == "os.mkdir" and (path := _absolute(arguments[0])):
            self._ask("opened", path, system_calls.MAKES_FOLDER, os.getpid())
        elif event in ("os.rename", "os.link", "os.symlink") and (path := _absolute(arguments[1])):
            self._ask("opened", path, system_calls.WRITES, os.getpid())

    def _noting_absence(self, test: Callable[..., bool]) -> Callable[..., bool]:
        """An agent that looks for an optional file is another agent once that file is there."""
        seen: set[str | None] = {None}

        @functools.wraps(test)
        def noting(path: Any, **options: Any) -> bool:
            found = test(path, **options)
            is_new = not found and (absolute := _absolute(path)) not in seen
            if is_new and self._roots.is_own_code(sys._getframe(1).f_code.co_filename):
                seen.add(absolute)
                self._ask("opened", absolute, os.O_RDONLY, os.getpid())
            return found

        return noting


def watch_inputs(setup: Setup, folder: Path, workdir: Path) -> InputWatch | None:
    """None where nothing runs but our own code."""
    return (
        None if setup.agent.source in BUILT_IN and not setup.checkouts else InputWatch(setup, folder, workdir)
    )


def _used_earlier(setup: Setup, shared: Path) -> Inputs:
    earlier = Inputs()
    for record in map(AgentRecord.read, sorted(shared.glob("[!.]*.json"))):
        if (record.source, record.config) == (setup.agent.source, setup.agent.config):
            for used in record.engines.values():
                earlier.update(used)
    return earlier


def _lists_for_the_agent(frame: FrameType | None) -> bool:
    while frame and str(frame.f_globals.get("__name__")).partition(".")[0] in _LIST_FOR_THEIR_CALLER:
        frame = frame.f_back
    module = str(frame.f_globals.get("__name__")) if frame else ""
    return not module.startswith(_MODULE_FINDERS) and module.partition(".")[0] not in OUR_PACKAGES


def _is_absolute(file: object) -> bool:
    return isinstance(file, str) and file.startswith("/")


def _absolute(path: Any) -> str | None:
    """None for a descriptor, and for what is no path."""
    with contextlib.suppress(TypeError, OSError):
        text = os.fsdecode(path)
        if text and "\0" not in text:
            return text if text.startswith("/") else f"{os.getcwd()}/{text}"
    return None
