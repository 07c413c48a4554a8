"""Hosts the agent as a harness would, and answers the proxy's calls."""

from __future__ import annotations

import contextlib
import faulthandler
import json
import platform
import traceback
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Callable

import numpy as np

from routekit.agents.bridge.channel import Disconnected, Message, connect
from routekit.agents.bridge.hero import Hero, control_fields
from routekit.agents.bridge.link import FAILURES
from routekit.agents.bridge.no_world import LiveObjectStub, LiveWorldWanted
from routekit.agents.bridge.provider import forbid_connections, serve_hero
from routekit.agents.bridge.shared_memory import SharedMemoryReader
from routekit.agents.bridge.values import NotSupplied
from routekit.agents.hosting.agent import HostedAgent
from routekit.agents.hosting.faults import place_of_error
from routekit.agents.hosting.loading import import_agent, start_watch
from routekit.episode import debugger
from routekit.episode.entry_point import SETUP_FILE
from routekit.episode.file import EpisodeFile, Setup
from routekit.episode.secrets import mask_own
from routekit.episode.sensor_specs import OPENDRIVE, SPEEDOMETER
from routekit.world.poses import transform_from
from routekit.world.upstream import game_time, road_option

STDERR = 2  # agents replace `sys.stderr` with objects that have no descriptor


class _Agent(HostedAgent):
    def _inspect_and_record(self, readings: dict[str, Any]) -> None:
        """Nothing to do: the harness's process checks and records the sensor frames."""

    def _finite(self, control: Any) -> Any:
        """Return the control unchanged: the harness's process replaces NaN and infinity, and flags the episode."""
        return control


class Service:
    def __init__(self, folder: Path, stall_s: float | None) -> None:
        self._folder, self._stall_s = folder, stall_s
        setup = Setup.from_json(json.loads((folder / SETUP_FILE).read_bytes()))
        self._setup = replace(setup, agent=replace(setup.agent, bridged=False))
        self._watch = start_watch(self._setup, folder)

    def serve(self) -> None:
        """Answer the proxy's calls until the harness disconnects."""
        calls: dict[str, Callable[..., Message]] = {
            "construct": self._construct,
            "setup": self._set_up,
            "step": self._step,
            "destroy": self._destroy,
        }
        hello = self._answer(self._import, {})
        channel = connect(self._folder)
        with contextlib.suppress(Disconnected), debugger.noting_ctrl_c(self._folder):
            channel.send(hello)
            self._memory = SharedMemoryReader(channel.receive_descriptor())
            while True:
                request = channel.receive()
                channel.send(self._answer(calls[request.pop("call")], request))

    def _answer(self, call: Callable[..., Message], arguments: Message) -> Message:
        """Make a call, and return its reply or its failure as a message.

        A stalled agent is ended with SIGKILL, so a call that outlasts `stall_s` prints its traceback first.
        """
        if self._stall_s:
            faulthandler.dump_traceback_later(self._stall_s, repeat=True, file=STDERR)
        try:
            return call(**arguments)
        except LiveWorldWanted as error:
            traceback.print_exc()
            return self._refusal(error)
        except tuple(FAILURES.values()) as error:
            traceback.print_exc()
            if isinstance(error.__cause__, NotSupplied):
                return self._refusal(error.__cause__)
            outcome = next(name for name, kind in FAILURES.items() if isinstance(error, kind))
            return {outcome: mask_own(str(error))}
        finally:
            faulthandler.cancel_dump_traceback_later()

    def _refusal(self, error: BaseException) -> Message:
        return {"refused": f"{place_of_error(error, Path(self._setup.agent.source))}: {error}"}

    def _import(self) -> Message:
        forbid_connections()
        self._loaded = import_agent(self._setup, self._folder, self._watch)
        facts = {"python": platform.python_version(), "numpy": np.__version__}
        return {"facts": facts}

    def _construct(self, hero: Message, plan: list[Any]) -> Message:
        self._hero = Hero(hero)
        serve_hero(self._hero)
        self._agent = _Agent(self._loaded, EpisodeFile.read(self._folder), self._folder)
        self._agent.set_global_plan(
            [(fix, road_option(option)) for fix, _, option in plan],
            [(transform_from(pose), road_option(option)) for _, pose, option in plan],
        )
        return {}

    def _set_up(self) -> Message:
        self._agent.setup()
        specs = self._agent.sensors()
        self._actors = {
            spec["id"]: LiveObjectStub(f"the actor of sensor {spec['id']}")
            for spec in specs
            if spec["type"] not in (SPEEDOMETER, OPENDRIVE)
        }
        for spec in specs:
            self._agent.sensor_interface.register_sensor(
                spec["id"], spec["type"], self._actors.get(spec["id"])
            )
        return {"track": self._agent.track.value, "sensors": specs}

    def _step(self, timestamp: Message, motion: Message, readings: Message) -> Message:
        self._hero.motion = motion
        game_time().on_carla_tick(SimpleNamespace(**timestamp))
        for name, packed in readings.items():
            self._agent.sensor_interface.update_sensor(name, self._payload(packed), timestamp["frame"])
        control = self._agent([list(pair) for pair in self._actors.items()])
        return {**control_fields(control), "released": self._memory.released()}

    def _payload(self, packed: Message) -> Any:
        if "block" in packed:
            return self._memory.borrow(packed["block"])
        return {"speed": np.float64(packed["speed"])} if "speed" in packed else packed

    def _destroy(self) -> Message:
        self._agent.destroy()
        return {}
