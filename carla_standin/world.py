"""One episode's world: its actors, and a step of simulated time."""

import dataclasses
from collections.abc import Iterator
from typing import Any, TypeVar

from carla_standin import physics
from carla_standin.actors import LYING_DEG, Actor, Body, Vehicle, VehicleControl, Walker
from carla_standin.blueprints import Description
from carla_standin.errors import Refused
from carla_standin.faults import EpisodeFaults, Kind
from carla_standin.geometry import ZERO, Pose
from carla_standin.profiles import Profile
from carla_standin.signals import Signals
from carla_standin.town import Town

MOST_ACTORS = 5000
CLEAR_NOON = [5.0, 0.0, 0.0, 10.0, -1.0, 45.0, 2.0, 0.75, 0.1, 0.0, 1.0, 0.03, 0.0331, 0.0]
UNSET_WEATHER = [*[0.0] * 12, 0.0331, 0.0]  # the defaults of the struct: the sun is on the horizon
FALLEN_WALKER_S = 10.0  # until the server removes it: `AfterLifeSpan` in CARLA's WalkerBase.h
LATE_WALKER_S = 3.0
SOLID_KINDS: dict[str, type[Body]] = {"vehicle": Vehicle, "walker": Walker, "static": Body}

A = TypeVar("A", bound=Actor)


class World:
    def __init__(
        self, map_name: str, town: Town, profile: Profile, actor_ids: Iterator[int], faults: EpisodeFaults
    ) -> None:
        self.map_name, self.town, self.profile, self.faults = map_name, town, profile, faults
        self.time_s = 0.0
        self.weather = CLEAR_NOON if profile.has_weather else UNSET_WEATHER
        self.spectator = Actor(next(actor_ids), Description("spectator"), Pose())
        self.signals = Signals(town, actor_ids)
        listed = () if Kind.NO_SIGNALS in faults.active else self.signals.actors
        self.actors = {actor.id: actor for actor in (self.spectator, *listed)}
        self.bodies: list[Body] = []
        self.contacts: list[physics.Contact] = []
        self._attached: list[Actor] = []
        self._removals_s: dict[Actor, float] = {}
        self._actor_ids = actor_ids
        self.ego: Vehicle | None = None

    def find(self, actor_id: Any, kind: type[A]) -> A:
        actor = self.actors.get(actor_id)
        if not isinstance(actor, kind):
            raise Refused(f"there is no {kind.__name__.lower()} with id {actor_id}")
        return actor

    def spawn(self, description: Description, pose: Pose, parent: Actor | None) -> Actor:
        if len(self.actors) >= MOST_ACTORS:
            raise Refused(f"the stand-in holds at most {MOST_ACTORS} actors")
        kind = SOLID_KINDS.get(description.type_id.partition(".")[0], Actor)
        actor = kind(next(self._actor_ids), description, pose)
        if parent:
            actor.parent = parent
            actor.place(pose)
            self._attached.append(actor)
        elif isinstance(actor, Body) and not actor.is_flat:
            self._add_body(actor)
        self.actors[actor.id] = actor
        return actor

    def destroy(self, actor: Actor) -> None:
        del self.actors[actor.id]
        self._removals_s.pop(actor, None)
        if actor is self.ego:
            self.ego = None
        self.bodies = [body for body in self.bodies if body is not actor]
        self._attached = [child for child in self._attached if child is not actor]

    def step(self, step_s: float, physics_s: float) -> None:
        """The clock and the lights advance by `step_s`, and bodies with physics by `physics_s`."""
        self.time_s += step_s
        self.faults.step()
        faults = self.faults.active
        for group in self.signals.groups:
            group.step(step_s)
        for body in self.bodies:
            if body.has_physics:
                self._move(body, physics_s)
            elif Kind.SINKING_ACTORS in faults and body.can_move and self._is_buried(body):
                physics.sink(body, step_s)
        has_ghosts = Kind.GHOST_WALKERS in faults
        solid = [body for body in self.bodies if not (has_ghosts and isinstance(body, Walker))]
        self.contacts = physics.collide(solid, self.town)
        for contact in self.contacts:
            if contact.knocks_down:
                self._knock_down(contact.body)
        for walker in [each for each, due_s in self._removals_s.items() if due_s <= self.time_s]:
            self.destroy(walker)
        for body in self.bodies:
            physics.measure_acceleration(body, step_s)
            if isinstance(body, Vehicle):
                self.signals.inform(body, self.time_s)
        for child in self._attached:
            child.place(child.mount)

    def _add_body(self, body: Body) -> None:
        if isinstance(body, Walker):
            physics.step_aside(body, self.bodies)
        if body.can_move and any(physics.touching(body, other) for other in self.bodies):
            raise Refused("Spawn failed because of collision at spawn position")
        if isinstance(body, Vehicle) and body.description.attributes["role_name"] == "hero" and not self.ego:
            self.ego = body
            self.faults.ego_spawned(body.pose)
        self.bodies.append(body)

    def _knock_down(self, body: Body) -> None:
        """It lies where it fell, and cars drive over it."""
        self.bodies = [other for other in self.bodies if other is not body]
        body.velocity = body.acceleration = ZERO
        if isinstance(body, Walker):
            self._removals_s[body] = self.time_s + FALLEN_WALKER_S
        else:
            body.pose = body.pose._replace(roll=LYING_DEG)

    def _is_buried(self, body: Body) -> bool:
        return body.pose.z < self.town.ground_m(*body.pose[:3]) - physics.BURIED_M

    def _walk(self, walker: Walker, step_s: float) -> None:
        walker.walked_s = walker.walked_s + step_s if walker.speed_mps else 0.0
        share = 0.5 if Kind.SLOW_WALKERS in self.faults.active else 1.0
        if Kind.LATE_WALKERS in self.faults.active and walker.walked_s <= LATE_WALKER_S:
            share = 0.0
        physics.walk(walker, share * walker.speed_mps, step_s)

    def _move(self, body: Body, step_s: float) -> None:
        faults = self.faults.active if body is self.ego else ()
        if isinstance(body, Vehicle):
            handling = self.profile.handling
            if Kind.WEAK_STEERING in faults:
                handling = dataclasses.replace(handling, full_lock_deg=handling.full_lock_deg / 2)
            if Kind.PHYSICS_SLEEP in faults and body.velocity[:2] == (0.0, 0.0):
                handling = dataclasses.replace(handling, throttle_mps2=0.0)
            physics.drive(body, handling, step_s)
            if not body.description.attributes["sticky_control"]:
                body.control = VehicleControl()
        elif isinstance(body, Walker):
            self._walk(body, step_s)
        if Kind.FALL_THROUGH in faults:
            physics.sink(body, step_s)
        else:
            physics.fall(body, self.town.ground_m(*body.pose[:3]), step_s)
