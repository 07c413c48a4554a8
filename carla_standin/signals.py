"""Traffic lights and signs: their actors, the lights' cycle, and what a car on a trigger is told."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from carla_standin import wire
from carla_standin.actors import Actor, Vehicle
from carla_standin.blueprints import Description
from carla_standin.geometry import Footprint, Pose, overlap, turned, wrapped
from carla_standin.town import LanePoint, SignalSite, Town
from carla_standin.wire import Label, LightState

RED, YELLOW, GREEN = LightState.RED, LightState.YELLOW, LightState.GREEN
STOP_SIGN_WAIT_S = 2.0
TRIGGER_HALF_LENGTH_M = 1.5
CELL_M = 16.0
CAR_REACH_M = 7.0  # the farthest that a car's centre can be from that of a trigger it touches


class Sign(Actor):
    """Its bounding box is its trigger volume, whose local x axis runs across the lanes."""

    label = Label.TRAFFIC_SIGN

    def __init__(self, actor_id: int, site: SignalSite, lanes: Sequence[LanePoint]) -> None:
        pose = site.foot._replace(yaw=wrapped(lanes[0].pose.yaw + 90))
        super().__init__(actor_id, Description(site.type_id), pose)
        self.signal_id, self.lanes = site.id, lanes
        abreast = [lane for lane in lanes if abs(wrapped(lane.pose.yaw - lanes[0].pose.yaw)) < 45]
        points = [turned(lane.pose.x - pose.x, lane.pose.y - pose.y, -pose.yaw) for lane in abreast]
        across, along = zip(*points, strict=True)
        half_span_m = (max(across) - min(across) + lanes[0].width_m) / 2 - 0.2
        self.centre = (max(across) + min(across)) / 2, sum(along) / len(along), lanes[0].pose.z - pose.z + 1.0
        self.extent = half_span_m, TRIGGER_HALF_LENGTH_M, 1.0
        self._motion = super().motion()

    def motion(self) -> bytes:
        return self._motion

    def detail(self) -> bytes:
        return wire.SIGN_DETAIL.pack(self.signal_id.encode())


class Light(Sign):
    HEAD_EXTENT = (0.25, 0.25, 0.6)
    label = Label.TRAFFIC_LIGHT
    state = RED
    phase: "Phase"
    group: "Group"
    pole: int

    @property
    def head(self) -> Pose:
        """The centre of its lamps."""
        return self.pose._replace(z=self.pose.z + 3.5)

    def detail(self) -> bytes:
        green_s, yellow_s, red_s = self.phase.durations_s.values()
        timing = green_s, yellow_s, red_s, self.phase.elapsed_s
        return wire.LIGHT_DETAIL.pack(
            self.signal_id.encode(), *timing, self.pole, self.group.frozen, self.state
        )


@dataclass
class Phase:
    """The lights of one OpenDRIVE controller. Red lasts until the next phase turns green."""

    lights: list[Light]
    durations_s: dict[LightState, float] = field(default_factory=lambda: {GREEN: 10.0, YELLOW: 3.0, RED: 2.0})
    stage: LightState = RED
    elapsed_s: float = 0.0

    def enter(self, stage: LightState) -> None:
        self.stage, self.elapsed_s = stage, 0.0
        for light in self.lights:
            light.state = stage


class Group:
    """The phases of one junction, which take turns."""

    def __init__(self, phases: list[Phase]) -> None:
        self.phases, self.frozen = phases, False
        for pole, phase in enumerate(phases):
            for light in phase.lights:
                light.phase, light.group, light.pole = phase, self, pole
        self.reset()

    def reset(self) -> None:
        self._turn = 0
        for phase in self.phases:
            phase.enter(GREEN if phase is self.phases[0] else RED)

    def step(self, step_s: float) -> None:
        if self.frozen:
            return
        phase = self.phases[self._turn]
        phase.elapsed_s += step_s
        if phase.elapsed_s <= phase.durations_s[phase.stage]:
            return
        if phase.stage == RED:
            phase.elapsed_s = 0.0
            self._turn = (self._turn + 1) % len(self.phases)
            self.phases[self._turn].enter(GREEN)
        else:
            phase.enter(YELLOW if phase.stage == GREEN else RED)


class Signals:
    def __init__(self, town: Town, actor_ids: Iterator[int]) -> None:
        self.actors: list[Sign] = []
        for site in town.signal_sites:
            if site.type_id == "traffic.traffic_light":
                self.actors.append(Light(next(actor_ids), site, site.lanes))
            else:
                # One per lane: the official stop criterion ignores a box's rotation, and looks 4 m around.
                lanes = [lane for lane in site.lanes if not self._is_signed(lane, site.type_id)]
                self.actors += [Sign(next(actor_ids), site, [lane]) for lane in lanes]
        self.lights = [actor for actor in self.actors if isinstance(actor, Light)]
        self.groups = list(_groups(town.light_plans, self.lights))
        self._triggers = _triggers_by_cell(self.actors)

    def inform(self, car: Vehicle, time_s: float) -> None:
        """Tell a car of the signal under it, which is all that the Traffic Manager knows of signals."""
        sign = self._sign_under(car)
        sign_id = sign.id if sign else 0
        if sign_id != car.signal_id:
            car.signal_id, car.signal_since_s = sign_id, time_s
        car.is_at_light = isinstance(sign, Light)
        if isinstance(sign, Light):
            car.signal_state = sign.state
        elif sign and sign.description.type_id == "traffic.stop":
            car.signal_state = RED if time_s - car.signal_since_s < STOP_SIGN_WAIT_S else GREEN
        else:
            car.signal_state = GREEN

    def _is_signed(self, lane: LanePoint, type_id: str) -> bool:
        """A post and a painted STOP often mean one stop, which must not be demanded twice."""
        return any(
            math.dist(sign.lanes[0].pose[:3], lane.pose[:3]) < lane.width_m / 2
            for sign in self.actors
            if sign.description.type_id == type_id
        )

    def _sign_under(self, car: Vehicle) -> Sign | None:
        x, y = car.pose[:2]
        for trigger, sign in self._triggers.get((x // CELL_M, y // CELL_M), ()):
            is_close = abs(trigger.x - x) < CAR_REACH_M and abs(trigger.y - y) < CAR_REACH_M
            if is_close and overlap(car.footprint(), trigger):
                return sign
        return None


def _groups(plans: list[list[set[str]]], lights: list[Light]) -> Iterator[Group]:
    """A light joins the first controller that names it; one that none names cycles alone."""
    waiting = {light.signal_id: light for light in lights}
    for plan in plans:
        turns = [[waiting.pop(each) for each in sorted(ids) if each in waiting] for ids in plan]
        if any(turns):
            yield Group([Phase(turn) for turn in turns if turn])
    for light in waiting.values():
        yield Group([Phase([light])])


def _triggers_by_cell(signs: list[Sign]) -> dict[tuple[float, float], list[tuple[Footprint, Sign]]]:
    cells = defaultdict(list)
    for sign in signs:
        for lane in sign.lanes:
            x, y = lane.pose[:2]
            trigger = Footprint(
                x, y, *turned(1.0, 0.0, lane.pose.yaw), TRIGGER_HALF_LENGTH_M, lane.width_m / 4
            )
            corners = itertools.product((-CAR_REACH_M, CAR_REACH_M), repeat=2)
            for cell in {((x + dx) // CELL_M, (y + dy) // CELL_M) for dx, dy in corners}:
                cells[cell].append((trigger, sign))
    return dict(cells)
