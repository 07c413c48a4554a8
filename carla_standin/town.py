"""What never changes in a town, worked out once from its OpenDRIVE file with the client library's map."""

import functools
import io
import math
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError

import carla
from defusedxml import ElementTree

from carla_standin.errors import SetupError
from carla_standin.geodesy import Degrees
from carla_standin.geometry import Footprint, Overlap, Pose, wrapped

OWN_TOWN = Path(__file__).parent / "data" / "Gridley.xodr"
LARGEST_FILE_BYTES = 512 << 20
VERGE_M = 3.0  # open ground between the outermost lane and the hedge
SIGNAL_TYPES = {"1000001": "traffic.traffic_light", "206": "traffic.stop", "205": "traffic.yield"}
SIGNAL_SETBACK_M = 3.0
SPAWN_SPACING_M = 20.0
CELL_M = 2.0


@dataclass(frozen=True)
class LanePoint:
    pose: Pose
    width_m: float


@dataclass(frozen=True)
class SignalSite:
    id: str
    type_id: str
    foot: Pose
    lanes: tuple[LanePoint, ...]  # where it acts on each lane that it governs


class Town:
    def __init__(self, path: Path) -> None:
        self.opendrive, self.root = _read(path)
        try:
            self.map = carla.Map(path.stem, self.opendrive)
            self._waypoints = self.map.generate_waypoints(SPAWN_SPACING_M)
        except RuntimeError as error:
            raise SetupError(f"{path}: CARLA cannot build a road network from it ({error})") from None
        if not self._waypoints:
            raise SetupError(f"{path}: it has no driving lane")
        origin = self.map.transform_to_geolocation(carla.Location())
        self.origin: Degrees = origin.latitude, origin.longitude
        self._is_flat = all(abs(each.transform.location.z) < 0.02 for each in self._waypoints)
        self._cell_is_road = functools.lru_cache(maxsize=1 << 16)(self._probe_cell)

    @functools.cached_property
    def spawn_points(self) -> list[Pose]:
        ordered = sorted(self._waypoints, key=lambda each: (each.road_id, each.lane_id, each.s))
        poses = [pose_of(each.transform) for each in ordered if not each.is_junction and _has_room(each)]
        return [pose._replace(z=pose.z + 0.6) for pose in poses]

    @functools.cached_property
    def signal_sites(self) -> list[SignalSite]:
        """The lights and signs. They come from the map's landmarks, which also include painted stop signs."""
        references: dict[str, list[Any]] = {}
        for landmark in self.map.get_all_landmarks():
            if landmark.type in SIGNAL_TYPES:
                references.setdefault(landmark.id, []).append(landmark)
        sites = [self._site(references[signal_id]) for signal_id in sorted(references)]
        return [site for site in sites if site.lanes]

    @functools.cached_property
    def light_plans(self) -> list[list[set[str]]]:
        """Per junction, the sets of signal ids that take turns."""
        controlled = {
            controller.get("id"): {control.get("signalId", "") for control in controller.findall("control")}
            for controller in self.root.findall("controller")
        }
        return [
            [controlled.get(controller.get("id"), set()) for controller in junction.findall("controller")]
            for junction in self.root.findall("junction")
        ]

    def ground_m(self, x: float, y: float, z: float) -> float:
        if self._is_flat:
            return 0.0
        return float(self.map.get_waypoint(carla.Location(x, y, z)).transform.location.z)

    def hedge_overlap(self, footprint: Footprint, z: float) -> Overlap | None:
        """How deep a body is in the hedge that surrounds all roads."""
        if self._cell_is_road(footprint.x // CELL_M, footprint.y // CELL_M):
            return None
        deepest = max(self.beyond_verge(x, y, z) for x, y in footprint.corners())
        return deepest if deepest.depth_m > 0 else None

    def beyond_verge(self, x: float, y: float, z: float) -> Overlap:
        """How far a point is past the hedge; negative on the road's side of it."""
        point = carla.Location(x, y, z)
        # The map finds the nearest centre line, which can be that of a sliver beside a wide driving lane.
        lanes = self.map.get_waypoint(point, lane_type=carla.LaneType.Any), self.map.get_waypoint(point)
        return min(_beyond_verge(lane, x, y) for lane in lanes)

    def _probe_cell(self, column: float, row: float) -> bool:
        x, y = (column + 0.5) * CELL_M, (row + 0.5) * CELL_M
        location = carla.Location(x, y, self.ground_m(x, y, 0.0))
        return self.map.get_waypoint(location, project_to_road=False) is not None

    def _site(self, references: list[Any]) -> SignalSite:
        approaches = [_approach(lane) for landmark in references for lane in self._governed_lanes(landmark)]
        approaches.sort(key=lambda each: (each.road_id, each.lane_id, each.s))
        by_lane = {(each.road_id, each.lane_id): each for each in approaches}
        lanes = tuple(LanePoint(pose_of(each.transform), each.lane_width) for each in by_lane.values())
        landmark, place = references[0], references[0].transform.location
        foot = Pose(place.x, place.y, self.ground_m(place.x, place.y, place.z))
        return SignalSite(landmark.id, SIGNAL_TYPES[landmark.type], foot, lanes)

    def _governed_lanes(self, landmark: Any) -> Iterator[Any]:
        for ends in landmark.get_lane_validities():
            for lane_id in range(min(ends), max(ends) + 1):
                lane = self.map.get_waypoint_xodr(landmark.road_id, lane_id, landmark.s) if lane_id else None
                if lane is not None and lane.lane_type == carla.LaneType.Driving:
                    yield lane


def loader(path: Path) -> Callable[[], Town]:
    """Loads the town when it is first wanted, and keeps it."""
    return functools.cache(lambda: Town(path))


def check_untrusted(path: Path) -> None:
    """Load the map in a child process first. The library crashes on some faults, such as a link to a missing road."""
    if (child := os.fork()) == 0:
        status = 1
        try:
            _ = Town(path).signal_sites
            status = 0
        finally:
            os._exit(status)
    ending = os.waitpid(child, 0)[1]
    if os.WIFSIGNALED(ending):
        raise SetupError(
            f"{path}: CARLA's map reader crashes on it; look for a missing road, signal or geometry"
        )
    if ending:
        Town(path)  # which raises the child's error


def pose_of(transform: Any) -> Pose:
    location = transform.location
    return Pose(location.x, location.y, location.z, yaw=wrapped(transform.rotation.yaw))


def _beyond_verge(lane: Any, x: float, y: float) -> Overlap:
    centre = lane.transform.location
    distance_m = max(math.hypot(x - centre.x, y - centre.y), 1e-6)
    depth_m = distance_m - lane.lane_width / 2 - VERGE_M
    return Overlap(depth_m, (x - centre.x) / distance_m, (y - centre.y) / distance_m)


def _approach(waypoint: Any) -> Any:
    """Where a signal acts on a lane: a little before the junction."""
    while waypoint.is_junction and (earlier := waypoint.previous(0.25)):
        waypoint = earlier[0]
    earlier = waypoint.previous(SIGNAL_SETBACK_M)
    return earlier[0] if earlier and not earlier[0].is_junction else waypoint


def _has_room(waypoint: Any) -> bool:
    """Whether a car here stands on this road alone, clear of junctions and of other spawn points."""
    ends = [*waypoint.previous(4.0), *waypoint.next(4.0)]
    return all(end.road_id == waypoint.road_id for end in ends)


def _outline(text: str) -> Element:
    """The document with only the lanes' ids and types left in its roads: a large town's would take a gigabyte."""
    for _, element in ElementTree.iterparse(
        io.BytesIO(text.encode()), parser=ElementTree.XMLParser(encoding="utf-8")
    ):
        if element.tag == "lane":
            del element[:]
        elif element.tag == "road":
            element[:] = element.findall("lanes")
    root: Element = element
    return root


def _read(path: Path) -> tuple[str, Element]:
    try:
        if path.stat().st_size > LARGEST_FILE_BYTES:
            raise SetupError(f"{path}: it is larger than the limit of {LARGEST_FILE_BYTES >> 20} MB")
        text = path.read_text(encoding="utf-8-sig")
        root = _outline(text)
    except OSError as error:
        raise SetupError(f"{path}: {error.strerror}; --map takes an OpenDRIVE (.xodr) file") from None
    except (ParseError, ValueError) as error:
        raise SetupError(f"{path}: it is not plain, well-formed XML in UTF-8 ({error})") from None
    roads = root.findall("road")
    if root.tag != "OpenDRIVE" or not roads:
        raise SetupError(f"{path}: it has no <OpenDRIVE> root with roads; --map takes a .xodr file")
    return text, root
