"""Turns a world snapshot into a tick, asking the map whatever the criteria will want to know."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import carla

from routekit.criteria import lanes, red_lights, stop_signs
from routekit.criteria.base import planar_speed
from routekit.episode.file import EpisodeFile
from routekit.errors import BrokenAttempt
from routekit.float32 import Vector, vector_of
from routekit.trace import Body, Control, Lane, Pose, Tick
from routekit.world.driving.obstacles import BURIED_M
from routekit.world.trace_header import NEAR_M, body_of, lane_of, trace_header


class _RoadUser(NamedTuple):
    body: Body
    is_background: bool


class Observer:
    def __init__(self, world: Any, ego: Any, episode: EpisodeFile) -> None:
        self._world, self._ego, self._map = world, ego, world.get_map()
        self.header, self._lights = trace_header(world, self._map, ego, episode)
        self._has_parking = (
            self._map.get_waypoint(carla.Location(), lane_type=carla.LaneType.Parking) is not None
        )
        scenery = world.get_actors().filter("static.prop.*")  # a real town registers its movable meshes
        self._known: dict[int, _RoadUser | None] = {actor.id: None for actor in (ego, *scenery)}

    def observe(self, snapshot: Any, time_s: float) -> tuple[Tick, list[Pose]]:
        state = snapshot.find(self.header.ego.id)
        if state is None:
            raise BrokenAttempt("the simulator removed the ego")
        pose, control = state.get_transform(), self._ego.get_control()
        here, turned = pose.location, pose.rotation
        location, velocity = vector_of(here), vector_of(state.get_velocity())
        if not math.isfinite(sum(location) + sum(velocity)):
            raise BrokenAttempt(
                "the simulator's physics gave the ego a position or speed that is not a number"
            )
        waypoint = self._map.get_waypoint(here)
        lane, lane_gap_m = lane_of(waypoint), here.distance(waypoint.transform.location)
        traffic_mps, others = self._road_users(snapshot, location)
        tick = Tick(
            frame=snapshot.frame,
            time_s=time_s,
            location=location,
            rotation=(turned.pitch, turned.yaw, turned.roll),
            forward=vector_of(turned.get_forward_vector()),
            velocity=velocity,
            acceleration=vector_of(state.get_acceleration()),
            angular_velocity=vector_of(state.get_angular_velocity()),
            control=Control(
                control.throttle, control.steer, control.brake, control.hand_brake, control.reverse
            ),
            speed_limit_kmh=self._ego.get_speed_limit(),
            traffic_mps=traffic_mps,
            lane=lane,
            lane_gap_m=lane_gap_m,
            parking=self._parking(here, lane_gap_m),
            tail_lane=self._tail_lane(location, turned.yaw),
            lights=bytes([light.state for light in self._lights]),
            look_ahead=self._look_ahead(waypoint, lane),
        )
        return tick, others

    def _parking(self, here: Any, lane_gap_m: float) -> tuple[float, float] | None:
        """The slowest query, so it is skipped where it cannot matter."""
        if lane_gap_m <= lanes.MARGIN_M or not self._has_parking:
            return None
        waypoint = self._map.get_waypoint(here, lane_type=carla.LaneType.Parking)
        return here.distance(waypoint.transform.location), waypoint.lane_width

    def _tail_lane(self, location: Vector, yaw: float) -> tuple[int, int]:
        if not any(red_lights.is_in_reach(light, location) for light in self.header.lights):
            return red_lights.NO_LANE
        _, far_end = red_lights.tail(location, yaw, self.header.ego.extent[0])
        waypoint = self._map.get_waypoint(carla.Location(*far_end))
        return waypoint.road_id, waypoint.lane_id

    def _look_ahead(self, waypoint: Any, lane: Lane) -> tuple[tuple[float, float], ...]:
        if not any(stop_signs.is_in_reach(sign, lane) for sign in self.header.stop_signs):
            return ()
        chain = [waypoint]
        for _ in range(stop_signs.LOOK_AHEAD_STEPS):
            chain += chain[-1].next(stop_signs.LOOK_AHEAD_STEP_M)[:1]
        return tuple(vector_of(link.transform.location)[:2] for link in chain)

    def _road_users(self, snapshot: Any, ego_location: Vector) -> tuple[float | None, list[Pose]]:
        """The background traffic's mean speed at any distance, and the vehicles, walkers and props near the ego."""
        total_mps, count, near = 0.0, 0, []
        for state in snapshot:
            actor_id = state.id
            if actor_id not in self._known:
                self._meet_newcomers(snapshot)
            user = self._known[actor_id]
            if user is None:
                continue
            if user.is_background:
                total_mps += planar_speed(vector_of(state.get_velocity()))
                count += 1
            pose = state.get_transform()
            location = vector_of(pose.location)
            if math.dist(location, ego_location) <= NEAR_M and ego_location[2] - location[2] < BURIED_M:
                near.append(Pose(user.body, location[0], location[1], pose.rotation.yaw))
        return (total_mps / count if count else None), near

    def _meet_newcomers(self, snapshot: Any) -> None:
        ids = [state.id for state in snapshot if state.id not in self._known]
        self._known.update(dict.fromkeys(ids))
        for actor in self._world.get_actors(ids):
            is_vehicle = actor.type_id.startswith("vehicle")
            if is_vehicle or actor.type_id.startswith(("walker", "static.prop")):
                is_background = is_vehicle and actor.attributes.get("role_name") == "background"
                body = body_of(actor)
                if math.isfinite(sum(body.extent)):  # a prop whose mesh did not load has no size
                    self._known[actor.id] = _RoadUser(body, is_background)
