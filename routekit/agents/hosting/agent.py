"""The user's agent for one episode, behind the plain leaderboard interface whatever its profile."""

from __future__ import annotations

import contextlib
import math
import random
import sys
import traceback
from pathlib import Path
from typing import Any, Iterator

import carla
import numpy as np

from routekit.agents.hosting.base_class import give_hero_access
from routekit.agents.hosting.engine_adapter import EngineAdapter
from routekit.agents.hosting.faults import blame
from routekit.agents.hosting.first_frames import FLAG_WORDS, save_first_frames
from routekit.agents.hosting.loading import ROUTES_FILE, LoadedAgent
from routekit.agents.hosting.recording import front_camera, record_frame
from routekit.episode.file import EpisodeFile
from routekit.episode.frame_facts import FirstFrame
from routekit.episode.interface import CALLS_1_0, GARAGE_CALLS
from routekit.episode.sensor_specs import CAMERA, GNSS, KINDS, TRACKS, Spec
from routekit.episode.validity import check_first_gnss
from routekit.errors import BrokenAttempt, InputError
from routekit.world.client import HOST, hide_layered_map_suffix
from routekit.world.upstream import data_provider

_LOWEST = {"throttle": 0.0, "steer": -1.0, "brake": 0.0}
_SWITCHES = ("hand_brake", "reverse", "manual_gear_shift", "gear")


class HostedAgent:
    """Call `set_global_plan`, `setup`, then the instance once per tick, then `destroy`.

    `CarlaDataProvider` must hold the world and the ego by then. Every method but `destroy` raises only
    InputError, BrokenAttempt or, in a step, AgentCrashed. Extra arguments, as forks pass, are ignored.
    """

    def __init__(self, loaded: LoadedAgent, episode: EpisodeFile, folder: Path) -> None:
        self._loaded, self._episode, self._folder = loaded, episode, folder
        self._interface = loaded.settings.interface
        self._garage_calls = self._interface.calls == GARAGE_CALLS
        self._save_name = f"RouteScenario_{episode.route.id}_rep0_{episode.route.town}"
        self._adapter = EngineAdapter(loaded, episode.setup)
        self._agent: Any = None
        self._specs: list[Spec] = []
        self._first_frames: list[FirstFrame] | None = None
        self._steps = 0
        self._calls = 0
        self._not_finite: dict[str, str] = {}  # a flag for each field of the control

    def set_global_plan(self, gps_plan: list[Any], world_plan: list[Any]) -> None:
        """Construct the agent and give it the dense plans."""
        self._gps_start = dict(gps_plan[0][0])
        self._prepare(gps_plan)
        arguments = {GARAGE_CALLS: (self._config(), self._save_name), CALLS_1_0: (self._config(),)}.get(
            self._interface.calls, (HOST, self._episode.server.port, 0)
        )
        with blame(self._loaded.file, "constructing the agent"):
            self._agent = self._loaded.cls(*arguments)
            self._agent.set_global_plan(gps_plan, world_plan)

    def setup(self, *_: Any) -> None:
        """Set the agent up, and check its track and sensors."""
        arguments: list[Any] = [self._config()]
        if self._garage_calls:
            port = data_provider().get_traffic_manager_port()
            arguments += [self._save_name, data_provider().get_client().get_trafficmanager(port)]
        with blame(self._loaded.file, "setting the agent up"):
            # The constructor of a leaderboard 1.0 agent has called `setup` already.
            if self._interface.calls != CALLS_1_0 or self._loaded.settings.bridged:
                self._agent.setup(*arguments)
            specs = self._agent.sensors()
            self._loaded.check_sensors(specs, self._checked_track())
        self._specs = [self._interface.sensors.with_attributes(spec) for spec in specs]
        self._refuse_changed_inputs()
        self._watch_steps()

    def sensors(self) -> list[Spec]:
        return self._specs

    @property
    def track(self) -> Any:
        return self._agent.track

    @property
    def sensor_interface(self) -> Any:
        return self._agent.sensor_interface

    def __call__(self, sensors: list[Any] | None = None) -> carla.VehicleControl:
        """One step. `sensors` is what carla_garage passes on: an [id, actor] pair per spawned sensor."""
        with blame(self._loaded.file, "driving", driving=True):
            control = self._agent(sensors) if self._garage_calls else self._agent()
        self._calls += 1
        if self._calls == 1:  # many agents load their model only now
            self._refuse_changed_inputs()
        return self._adapter.control(self._finite(self._checked_control(control, "__call__")))

    def destroy(self, *_: Any) -> None:
        """As in the evaluator, a failure here is only printed."""
        try:
            if self._agent is not None:
                self._agent.destroy(*([None] if self._garage_calls else []))
        except Exception:
            traceback.print_exc()
        if self._loaded.watch:
            self._loaded.watch.catch_up()

    def listed_sensors(self) -> list[str]:
        """As a results file names them."""
        return [KINDS[spec["type"]].listed_as for spec in self._specs]

    def facts(self) -> dict[str, Any]:
        return {"track": self.track.value, "first_frames": self._first_frames or []}

    def flags(self) -> list[str]:
        frames = self._first_frames or []
        faulty = [f"camera {f['id']!r} {FLAG_WORDS} {f['fault']} frame" for f in frames if f["fault"]]
        return [*faulty, *self._not_finite.values()]

    def _refuse_changed_inputs(self) -> None:
        if self._loaded.watch:
            self._loaded.watch.refuse_changes()

    def _finite(self, control: carla.VehicleControl) -> carla.VehicleControl:
        """Replace NaN and infinity as Unreal 4's clamp does, `x < low ? low : x < high ? x : high`.

        The evaluator and CARLA pass them on unchecked. Done here, every engine gets the same command.
        """
        if math.isfinite(control.throttle + control.steer + control.brake):
            return control
        fields = {name: getattr(control, name) for name in (*_LOWEST, *_SWITCHES)}
        for name, lowest in _LOWEST.items():
            if not math.isfinite(value := fields[name]):
                fields[name] = lowest if value < lowest else 1.0
                flag = (
                    f"the agent's {name} was {value}, first on tick {self._calls}; driven as {fields[name]:g}"
                )
                self._not_finite.setdefault(name, flag)
        return carla.VehicleControl(**fields)

    def _prepare(self, gps_plan: list[Any]) -> None:
        if not self._loaded.built_in:
            from routekit.routes.route_xml import routes_xml  # slow to import

            (self._folder / ROUTES_FILE).write_text(routes_xml([self._episode.route]), encoding="utf-8")
        hide_layered_map_suffix()
        if self._interface.hero_access:
            give_hero_access(gps_plan)
        if self._interface.seed_generators:
            _seed_generators(self._episode.traffic_seed)

    def _config(self) -> str:
        return self._loaded.settings.config + self._interface.config_suffix.replace("{name}", self._save_name)

    def _checked_track(self) -> str:
        declared, wanted = getattr(self.track, "value", None), self._loaded.settings.track
        place = self._loaded.place_of("setup")
        if declared not in TRACKS:
            raise InputError(f"{place}: the agent's track is {self.track!r}; set it to a member of Track")
        if wanted not in (None, declared):
            raise InputError(f"{place}: the agent is on track {declared}, but the config says {wanted}")
        return str(declared)

    def _watch_steps(self) -> None:
        """Wrap `run_step`, to adapt and record its readings, and to check its control before anything uses it."""
        run_step = self._agent.run_step

        def watched(readings: dict[str, Any], *arguments: Any, **options: Any) -> carla.VehicleControl:
            with _ours():
                readings = self._adapter.readings(readings, self._specs)
                self._inspect_and_record(readings)
            return self._checked_control(run_step(readings, *arguments, **options), "run_step")

        self._agent.run_step = watched

    def _inspect_and_record(self, readings: dict[str, Any]) -> None:
        if self._first_frames is None:
            self._inspect_first(readings)
        if self._episode.setup.record and (camera := front_camera(self._specs)) in readings:
            record_frame(readings[camera][1], self._steps, self._folder, self._episode.setup.tick_s)
        self._steps += 1

    def _inspect_first(self, readings: dict[str, Any]) -> None:
        def payloads(kind: str) -> dict[str, Any]:
            names = [spec["id"] for spec in self._specs if spec["type"] == kind]
            return {name: readings[name][1] for name in names if name in readings}

        self._first_frames = save_first_frames(payloads(CAMERA), self._folder)
        for fix in payloads(GNSS).values():
            check_first_gnss(fix, self._gps_start)

    def _checked_control(self, control: Any, method: str) -> carla.VehicleControl:
        if not isinstance(control, carla.VehicleControl):
            raise InputError(
                f"{self._loaded.place_of(method)}: {method}() returned {type(control).__name__}; "
                "it must return a carla.VehicleControl"
            )
        return control


def _seed_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)


@contextlib.contextmanager
def _ours() -> Iterator[None]:
    """For our own work within the agent's step, whose failure is never the agent's crash."""
    try:
        yield
    except BrokenAttempt:
        raise
    except Exception as error:
        raise BrokenAttempt(f"cannot check or save the sensors' data: {error!r}") from error
