"""Builds a trace's header: the route, the ego's size, and the lights and stop signs along the way."""

from __future__ import annotations

from typing import Any

import carla
import numpy as np

from routekit.episode.file import EpisodeFile
from routekit.float32 import Vector, moved, single, vector_of
from routekit.routes.route import DensePoint
from routekit.trace import Body, Header, Lane, Light, RoutePoint, ScenarioSite, StopSign
from routekit.trace.model import START_RAISE_M

NEAR_M = 60.0  # a route ends 30 m from itself, and no criterion looks more than 20 m of lane ahead


def trace_header(world: Any, road_map: Any, ego: Any, episode: EpisodeFile) -> tuple[Header, list[Any]]:
    """The trace's header, and the actors of its lights."""
    route = _route(episode.dense_route)
    plan_view = np.array([point.location[:2] for point in route])

    def is_near(actor: Any) -> bool:
        return bool(np.hypot(*(plan_view - _trigger_centre(actor)[:2]).T).min() <= NEAR_M)

    actors = list(world.get_actors())
    lights = [actor for actor in actors if "traffic_light" in actor.type_id and is_near(actor)]
    signs = [actor for actor in actors if "traffic.stop" in actor.type_id and is_near(actor)]
    header = Header(
        route_id=episode.route.id,
        town=episode.route.town,
        route=route,
        ego=body_of(ego),
        start_lane=lane_of(road_map.get_waypoint(ego.get_location())),
        lights=tuple(Light(*_signal(light), _stop_lines(road_map, light)) for light in lights),
        stop_signs=tuple(StopSign(*_signal(sign), vector_of(sign.trigger_volume.extent)) for sign in signs),
        scenarios=tuple(
            ScenarioSite(name, kind, trigger[:3])
            for name, kind, trigger, _ in episode.route.scenarios
            if trigger
        ),
        tick_s=episode.setup.tick_s,
        keypoints=tuple(vector_of(carla.Location(*point)) for point in episode.route.keypoints),
        lane_forwards=tuple(_lane_forward(road_map, point.location) for point in route),
    )
    return header, lights


def body_of(actor: Any) -> Body:
    return Body(actor.id, actor.type_id, vector_of(actor.bounding_box.extent))


def lane_of(waypoint: Any) -> Lane:
    pose = waypoint.transform
    return Lane(
        waypoint.road_id,
        waypoint.lane_id,
        waypoint.is_junction,
        pose.rotation.yaw,
        waypoint.lane_width,
        vector_of(pose.location),
        vector_of(pose.get_forward_vector()),
    )


def _route(dense_route: tuple[DensePoint, ...]) -> tuple[RoutePoint, ...]:
    """The dense route with its first point raised, as the evaluator raises it before its criteria measure from it."""
    first = dense_route[0]._replace(z=single(dense_route[0].z + START_RAISE_M))
    return tuple(
        RoutePoint(point[:3], vector_of(carla.Rotation(*point[3:6]).get_forward_vector()))
        for point in (first, *dense_route[1:])
    )


def _lane_forward(road_map: Any, location: Vector) -> Vector:
    return vector_of(road_map.get_waypoint(carla.Location(*location)).transform.get_forward_vector())


def _signal(actor: Any) -> tuple[int, Vector, Vector]:
    return actor.id, vector_of(actor.get_location()), _trigger_centre(actor)


def _trigger_centre(actor: Any) -> Vector:
    return vector_of(actor.get_transform().transform(actor.trigger_volume.location))


def _stop_lines(road_map: Any, light: Any) -> tuple[Lane, ...]:
    centre, yaw = _trigger_centre(light), light.get_transform().rotation.yaw
    reach_m = 0.9 * light.trigger_volume.extent.x
    entries: list[Any] = []
    for offset_m in np.arange(-reach_m, reach_m, 1.0).tolist():
        waypoint = road_map.get_waypoint(carla.Location(*moved(centre, offset_m, yaw)))
        if not entries or (entries[-1].road_id, entries[-1].lane_id) != (waypoint.road_id, waypoint.lane_id):
            entries.append(waypoint)
    return tuple(lane_of(_last_before_junction(waypoint)) for waypoint in entries)


def _last_before_junction(waypoint: Any) -> Any:
    while not waypoint.is_junction:
        ahead = waypoint.next(0.5)
        if not ahead or ahead[0].is_junction:
            break
        waypoint = ahead[0]
    return waypoint
