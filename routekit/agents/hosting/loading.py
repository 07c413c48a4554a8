"""Import an agent file into this process, in the surroundings that its profile asks for."""

from __future__ import annotations

import contextlib
import importlib.util
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from routekit.agents import BUILT_IN
from routekit.agents.hosting.base_class import provide_base_class
from routekit.agents.hosting.faults import blame
from routekit.agents.hosting.workers import agent_spec, prepare_workers
from routekit.agents.inputs.hooks import InputWatch, watch_inputs
from routekit.episode.file import Agent, Setup
from routekit.episode.sensor_specs import CAMERAS
from routekit.errors import InputError
from routekit.world.upstream import provide_modules, provide_road_options

SAVE_FOLDER = "agent"
ROUTES_FILE = f"{SAVE_FOLDER}/route.xml"


@dataclass(frozen=True)
class LoadedAgent:
    settings: Agent
    file: Path
    cls: Any
    rendering: bool = True
    facts: dict[str, Any] = field(default_factory=dict)  # of a bridged agent's own process
    watch: InputWatch | None = None  # on what it reads, if it runs in this process

    @property
    def built_in(self) -> bool:
        return self.settings.source in BUILT_IN

    def place_of(self, method: str) -> str:
        """`file:line` of one of the agent's methods."""
        code = getattr(getattr(self.cls, method, None), "__code__", None)
        return f"{code.co_filename}:{code.co_firstlineno}" if code else str(self.file)

    def check_sensors(self, specs: Any, track: str) -> None:
        fault = self.settings.interface.sensors.first_fault(specs, track)
        if fault:
            raise InputError(f"{self.place_of('sensors')}: invalid sensors(): {fault}")
        if not self.rendering and any(spec["type"] in CAMERAS for spec in specs):
            raise InputError(
                f"{self.place_of('sensors')}: the agent asks for a camera, which gets no picture with "
                "`rendering: false`; remove that key"
            )

    def check_offline(self) -> None:
        """Check as much of the agent as possible with no world and no model loaded.

        Many agents can list their sensors before they are set up; one that cannot is checked when it drives.
        """
        blank = object.__new__(self.cls)
        if self.built_in:
            with blame(self.file, "reading the agent's config"):
                blank.setup(self.settings.config)
        specs = []
        with contextlib.suppress(Exception):
            specs = blank.sensors()
        self.check_sensors(specs, self.settings.track or "MAP")


def start_watch(setup: Setup, folder: Path) -> InputWatch | None:
    """Record what this process reads from now on. It forks, so call it before any thread starts."""
    return watch_inputs(setup, folder, Path(setup.agent.interface.workdir or Path.cwd()))


def import_agent(setup: Setup, folder: Path, watch: InputWatch | None) -> LoadedAgent:
    """Import the checkouts (or our substitutes) and the agent. `folder` is the attempt's."""
    file = BUILT_IN.get(setup.agent.source) or Path(setup.agent.source).absolute()
    if not file.is_file():
        raise InputError(f"{file}: no such agent file; give a path, or one of {', '.join(BUILT_IN)}")
    is_users = setup.agent.source not in BUILT_IN
    if is_users:
        _set_variables(setup.agent, folder)
    provide_modules(setup.checkouts)
    if is_users:
        _enter_folders(setup.agent, file)
    provide_road_options()
    provide_base_class(setup.agent.interface)
    name = _module_name(file)
    if is_users:
        prepare_workers(setup, name, str(file))
    if watch:
        watch.before_import()
    with blame(file, "importing the agent"):
        cls = _entry_point(_import(name, file), file)
    loaded = LoadedAgent(setup.agent, file, cls, setup.rendering, watch=watch)
    loaded.check_offline()
    if watch:
        watch.catch_up()
    return loaded


def _set_variables(agent: Agent, folder: Path) -> None:
    """Agents and evaluators read these while they are imported."""
    (folder / SAVE_FOLDER).mkdir(exist_ok=True)
    if agent.track:
        os.environ["CHALLENGE_TRACK_CODENAME"] = agent.track
    for name, value in agent.interface.variables.items():
        os.environ[name] = (value or "").replace("{folder}", str(folder / SAVE_FOLDER))
        if value is None:
            del os.environ[name]


def _enter_folders(agent: Agent, file: Path) -> None:
    sys.path.insert(0, str(file.parent))
    sys.path += agent.interface.import_folders
    if agent.interface.workdir:
        os.chdir(agent.interface.workdir)


def _module_name(file: Path) -> str:
    """Its file's name, as siblings and pickles expect, unless a module that is in use has that name."""
    name = file.name.partition(".")[0]
    return f"{name}_agent" if name in sys.modules else name


def _import(name: str, file: Path) -> Any:
    spec = agent_spec(name, str(file))
    assert spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _entry_point(module: Any, file: Path) -> Any:
    if not hasattr(module, "get_entry_point"):
        raise InputError(f"{file}: no get_entry_point(); define one that returns the agent class's name")
    name = module.get_entry_point()
    cls = getattr(module, name, None) if isinstance(name, str) else None
    if not isinstance(cls, type):
        raise InputError(
            f"{file}:{module.get_entry_point.__code__.co_firstlineno}: get_entry_point() returned {name!r}; "
            "it must return the name of a class in this file"
        )
    if not hasattr(cls, "set_global_plan"):
        raise InputError(f"{file}: {name} must derive from the leaderboard's AutonomousAgent")
    if getattr(cls, "get_ros_version", lambda: -1)() != -1:
        raise InputError(f"{file}: {name} is a ROS agent, and only Python agents are supported")
    return cls
