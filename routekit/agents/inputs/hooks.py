"""Runs in the agent's process: starts the watcher, and reports imports, variables and path tests to it."""

# ruff: noqa: PTH109 (paths stay text, for speed and so that links are not followed)
from __future__ import annotations

import contextlib
import functools
import genericpath
import os
import re
import signal
import socket
import sys
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any, Callable

from routekit import CLIENT_PACKAGES
from routekit.agents import BUILT_IN
from routekit.agents.descriptors import send_descriptor
from routekit.agents.inputs import system_calls, watcher
from routekit.agents.inputs.journal import Journal
from routekit.agents.inputs.roots import PathRoots, packages_folder, tidy
from routekit.agents.inputs.variables import watch_variables
from routekit.episode import inputs
from routekit.episode.file import Setup
from routekit.episode.inputs import ABSENT, PACKAGES_ROOT, AgentRecord, Inputs
from routekit.errors import InputError

_PR_SET_PDEATHSIG = 1
_LIST_FOR_THEIR_CALLER = ("os", "glob", "pathlib")
# These list every folder on `sys.path`, which does not make those folders inputs of the agent.
_MODULE_FINDERS = ("importlib", "_frozen_importlib", "pkg_resources", "pkgutil", "zipimport")
_PATH_TESTS = {os.path: ("exists", "lexists", "isfile", "isdir"), Path: ("exists", "is_file", "is_dir")}
# Where a path test by a library counts as an input. Hidden folders are left out, as libraries keep caches there.
_NEAR_THE_AGENT = re.compile(r"<(agent|above agent|config \d+|python_path \d+|workdir)>(/[^./][^/]*)*")


class InputWatch:
    """Records the inputs of this process.

    The constructor forks: the parent becomes the watcher, and the caller continues in the child. So create it
    before any thread starts.
    """

    def __init__(self, setup: Setup, folder: Path, workdir: Path) -> None:
        self._folder, shared = folder, inputs.shared_folder(folder)
        earlier = _used_earlier(setup, shared)
        self._roots = PathRoots(setup, shared.parent, workdir, earlier)
        self._is_own_code = functools.lru_cache(maxsize=None)(self._roots.is_own_code)
        self._modules: set[str] = set()
        self._connection, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        sys.stdout.flush()
        if child := os.fork():
            self._connection.close()
            watcher.watch(child, theirs, lambda: Journal(folder, self._roots, earlier, child))
        theirs.close()
        system_calls.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        listener = system_calls.report_own_calls() if self._connection.recv(1) == b"y" else None
        send_descriptor(self._connection, listener)
        self._sees_native_code = listener is not None
        if listener is not None:
            os.close(listener)
        self._ask = functools.partial(watcher.ask, self._connection)
        sys.addaudithook(self._audit)
        for owner, names in _PATH_TESTS.items():
            for name in names:
                setattr(owner, name, self._recording(getattr(owner, name)))
        # Where pickle looks them up.
        vars(genericpath).update({name: getattr(os.path, name) for name in _PATH_TESTS[os.path]})
        if not self._sees_native_code:  # then assume that the agent reads every file that its config names
            for part in filter(os.path.isfile, (workdir / part for part in setup.agent.config.split("+"))):
                self._ask("opened", str(part), os.O_RDONLY, os.getpid())

    def before_import(self) -> None:
        """Hash the inputs of earlier attempts, and start to watch variables and imports. Set the variables first."""
        self._ask("probe", dict(os.environ), sys.path)
        on_copy = functools.lru_cache(maxsize=None)(functools.partial(self._ask, "copied_environment"))
        watch_variables(self._roots, functools.partial(self._ask, "read_variable"), on_copy)
        sys.meta_path.append(self)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        """Record a failed import of the agent's own code. As Python's last finder, this sees only those that fail."""
        frame = sys._getframe().f_back
        while frame and _package_of(frame) in ("importlib", "_frozen_importlib"):
            frame = frame.f_back
        if frame and self._is_own_code(frame.f_code.co_filename):
            self._ask("note", f"module {self._roots.hide(name)}", ABSENT)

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
        self._ask("check_open_files")

    def refuse_changes(self) -> None:
        """Stop early if the agent's inputs have changed. The host checks again afterwards, and decides."""
        self.catch_up()
        if found := inputs.pending_changes(self._folder):
            raise InputError(inputs.refusal(found))

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("os.listdir", "os.scandir"):
            if _is_for_the_agent(sys._getframe().f_back) and (path := _absolute(arguments[0] or ".")):
                self._ask("listed", path)
        elif event in ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn"):
            command = arguments[event != "os.system"]
            words = command if isinstance(command, (list, tuple)) else [command]
            self._ask("scan", " ".join(map(os.fsdecode, words)))
        elif self._sees_native_code:
            return
        elif event == "open" and (path := _absolute(arguments[0])):
            if error := self._ask("opened", path, arguments[2], os.getpid()):
                raise OSError(error, os.strerror(error), path)
        elif event == "os.mkdir" and (path := _absolute(arguments[0])):
            self._ask("opened", path, system_calls.MAKES_FOLDER, os.getpid())
        elif event in ("os.rename", "os.link", "os.symlink") and (path := _absolute(arguments[1])):
            flags = system_calls.RENAMES if event == "os.rename" else system_calls.WRITES
            self._ask("opened", path, flags, os.getpid())

    def _recording(self, test: Callable[..., bool]) -> Callable[..., bool]:
        """Wrap a test such as `os.path.exists` to record its answers, since an optional file can change the agent."""
        answers: dict[str, bool] = {}

        @functools.wraps(test)
        def recorded(path: Any, **options: Any) -> bool:
            found, absolute = test(path, **options), _absolute(path)
            if (
                absolute
                and answers.get(absolute) != found
                and self._test_counts(absolute, sys._getframe().f_back)
            ):
                answers[absolute] = found
                self._ask("tested", absolute)
            return found

        return recorded

    def _test_counts(self, path: str, frame: FrameType | None) -> bool:
        """Whether a path test is an input: one by the agent's own code, or by a library in the agent's folders."""
        while frame and _package_of(frame) in ("glob", "pathlib") and frame.f_code.co_name != "mkdir":
            frame = frame.f_back
        file, name = frame.f_code.co_filename if frame else "<none>", self._roots.name(tidy(path))
        if name is None or name.startswith(PACKAGES_ROOT):
            return False
        if self._is_own_code(file):
            return True
        is_library = frame and packages_folder(file) and _is_for_the_agent(frame)
        return bool(is_library and _NEAR_THE_AGENT.fullmatch(name))


def watch_inputs(setup: Setup, folder: Path, workdir: Path) -> InputWatch | None:
    """Start recording the agent's inputs. None for a built-in agent without checkouts, where only our code runs."""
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


def _is_for_the_agent(frame: FrameType | None) -> bool:
    while frame and _package_of(frame) in _LIST_FOR_THEIR_CALLER:
        frame = frame.f_back
    package = _package_of(frame) if frame else ""
    return not package.startswith(_MODULE_FINDERS) and package not in CLIENT_PACKAGES


def _package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def _is_absolute(file: object) -> bool:
    return isinstance(file, str) and file.startswith("/")


def _absolute(path: Any) -> str | None:
    """The path as absolute text, or None for a descriptor or anything else that is not a path."""
    with contextlib.suppress(TypeError, OSError):
        text = os.fsdecode(path)
        if text and "\0" not in text:
            return text if text.startswith("/") else f"{os.getcwd()}/{text}"
    return None
