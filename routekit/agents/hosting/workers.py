"""Lets the agent's `spawn` and `forkserver` workers import it: they start with none of this process's modules."""

from __future__ import annotations

import importlib.abc
import importlib.machinery
import importlib.util
import multiprocessing.spawn
import sys
from pathlib import Path
from typing import Any

from routekit.episode import debugger
from routekit.episode.file import Setup


def prepare_workers(setup: Setup, module: str, file: str) -> None:
    """A worker first unpickles its parent's preparation data, so an entry there can set it up like the parent."""
    preparation = multiprocessing.spawn.get_preparation_data
    lacks_client = sys.modules["carla"].__name__ != "carla"

    class SetUp:
        def __reduce__(self) -> tuple[Any, ...]:
            return _set_up_worker, (
                setup,
                module,
                file,
                list(sys.path),
                lacks_client,
                debugger.attempt_folder,
            )

    multiprocessing.spawn.get_preparation_data = lambda name: {**preparation(name), "routekit": SetUp()}


def _set_up_worker(
    setup: Setup, module: str, file: str, path: list[str], lacks_client: bool, folder: Path | None
) -> None:
    sys.path[:], sys.dont_write_bytecode = path, True
    if folder:
        debugger.prepare_debuggers(folder)
    if lacks_client:  # behind the bridge
        sys.modules["carla"] = importlib.import_module("routekit.agents.bridge.values")
    from routekit.agents.hosting.base_class import provide_base_class
    from routekit.world.upstream import provide_modules, provide_road_options

    provide_modules(setup.checkouts)
    provide_road_options()
    provide_base_class(setup.agent.interface)
    sys.meta_path.insert(0, _AgentFinder(module, file))
    prepare_workers(setup, module, file)


class _AgentFinder(importlib.abc.MetaPathFinder):
    """The agent's module need not have its file's name."""

    def __init__(self, module: str, file: str) -> None:
        self._module, self._file = module, file

    def find_spec(self, fullname: str, *_: Any, **__: Any) -> importlib.machinery.ModuleSpec | None:
        return agent_spec(self._module, self._file) if fullname == self._module else None


def agent_spec(module: str, file: str) -> importlib.machinery.ModuleSpec:
    loader = importlib.machinery.SourceFileLoader(module, file)
    spec = importlib.util.spec_from_file_location(module, file, loader=loader)
    assert spec is not None
    return spec
