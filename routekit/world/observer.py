"""Turns a world snapshot into a trace's tick, with the map queries that the criteria need."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import carla

from routekit.criteria import lanes, red_lights, stop_signs
from routekit.criteria import leaderboard_1_0 as v1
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
        tail_lane, raised_tail_lane = self._tail_lanes(location, turned.yaw)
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
            tail_lane=tail_lane,
            lights=bytes([light.state for light in self._lights]),
            look_ahead=self._look_ahead(waypoint, lane),
            far_look_ahead=self._far_look_ahead(waypoint, location),
            raised_tail_lane=None if raised_tail_lane == tail_lane else raised_tail_lane,
        )
        return tick, others

    def _parking(self, here: Any, lane_gap_m: float) -> tuple[float, float] | None:
        """The distance to the nearest parking lane, and its width.

        The query is slow, so it is made only off the lane.
        """
        if lane_gap_m <= lanes.MARGIN_M or not self._has_parking:
            return None
        waypoint = self._map.get_waypoint(here, lane_type=carla.LaneType.Parking)
        return here.distance(waypoint.transform.location), waypoint.lane_width

    def _tail_lanes(self, location: Vector, yaw: float) -> tuple[tuple[int, int], tuple[int, int]]:
        """The lane behind the ego, asked for at its height and, as leaderboard 1.0 does, at twice that."""
        if not any(red_lights.is_in_reach(light, location) for light in self.header.lights):
            return red_lights.NO_LANE, red_lights.NO_LANE
        _, (x, y, z) = red_lights.tail(location, yaw, self.header.ego.extent[0])
        level, raised = (self._map.get_waypoint(carla.Location(x, y, height_m)) for height_m in (z, 2 * z))
        return (level.road_id, level.lane_id), (raised.road_id, raised.lane_id)

    def _look_ahead(self, waypoint: Any, lane: Lane) -> tuple[tuple[float, float], ...]:
        if not any(stop_signs.is_in_reach(sign, lane) for sign in self.header.stop_signs):
            return ()
        return (lane.centre[:2], *_along(waypoint, stop_signs.LOOK_AHEAD_STEPS, stop_signs.LOOK_AHEAD_STEP_M))

    def _far_look_ahead(self, waypoint: Any, location: Vector) -> tuple[tuple[float, float], ...]:
        signs = [sign for sign in self.header.stop_signs if v1.is_in_reach(sign, location)]
        points = _along(waypoint, v1.LOOK_AHEAD_STEPS, v1.LOOK_AHEAD_STEP_M) if signs else []
        return v1.close_to_boxes(points, signs)

    def _road_users(self, snapshot: Any, ego_location: Vector) -> tuple[float | None, list[Pose]]:
        """The background traffic's mean speed at any distance, and the vehicles, walkers and props near the ego."""
        total_mps, count, near = 0.0, 0, []
        for state in snapshot:
            actor_id = state.id
            if actor_id not in self._known:
                self._describe_new_actors(snapshot)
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

    def _describe_new_actors(self, snapshot: Any) -> None:
        ids = [state.id for state in snapshot if state.id not in self._known]
        self._known.update(dict.fromkeys(ids))
        for actor in self._world.get_actors(ids):
            is_vehicle = actor.type_id.startswith("vehicle")
            if is_vehicle or actor.type_id.startswith(("walker", "static.prop")):
                is_background = is_vehicle and actor.attributes.get("role_name") == "background"
                body = body_of(actor)
                if math.isfinite(sum(body.extent)):  # a prop whose mesh did not load has no size
                    self._known[actor.id] = _RoadUser(body, is_background)


def _along(waypoint: Any, steps: int, step_m: float) -> list[tuple[float, float]]:
    """x and y after each step along the lane, by the first way at a fork, until a dead end."""
    points = []
    for _ in range(steps):
        if not (ahead := waypoint.next(step_m)):
            break
        waypoint = ahead[0]
        place = waypoint.transform.location
        points.append((place.x, place.y))
    return points
