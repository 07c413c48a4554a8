"""A tick factory: drives along a straight road on the x axis, with a point every metre."""

from routekit.results import route_record
from routekit.rules import RULES
from routekit.scorer import Scorer
from routekit.trace import (
    Body,
    Contact,
    Control,
    Ending,
    Header,
    Lane,
    Light,
    RoutePoint,
    StopSign,
    Tick,
    TraceWriter,
)

EAST, WEST, ZERO = (1.0, 0.0, 0.0), (-1.0, 0.0, 0.0), (0.0, 0.0, 0.0)
DELTA_S = 0.05000000074505806  # 0.05 in single precision, as the server sends it
FIRST_FRAME = 1000
RED, YELLOW, GREEN = b"\0", b"\1", b"\2"
EGO = Body(1, "vehicle.lincoln.mkz_2020", (2.5, 1.0, 0.75))


def lane_at(x, **changes):
    return Lane(1, -1, False, 0.0, 3.5, (x, 0.0, 0.0), EAST)._replace(**changes)


def oncoming_at(x):
    return lane_at(x, lane_id=1, yaw=180.0, forward=WEST)


def light_at(x, id=50):
    return Light(id, (x, 5.0, 0.0), (x - 2, 0.0, 0.0), (lane_at(x),))


def sign_at(x, half_m=1.0):
    return StopSign(60, (x, 3.0, 0.0), (x, 0.0, 0.0), (half_m, half_m, 1.0))


def header(length_m=200, lights=(), signs=()):
    route = tuple(RoutePoint((float(x), 0.0, 0.0), EAST) for x in range(length_m + 1))
    road = Header("7", "Gridley", route, EGO, lane_at(0.0), tuple(lights), tuple(signs))
    return road._replace(keypoints=(ZERO, route[-1].location), lane_forwards=(EAST,) * len(route))


def at(x, y=0.0, mps=10.0, **changes):
    """One tick, not yet numbered."""
    return Tick(
        frame=0,
        time_s=0.0,
        location=(x, y, 0.0),
        rotation=ZERO,
        forward=EAST,
        velocity=(mps, 0.0, 0.0),
        acceleration=ZERO,
        angular_velocity=ZERO,
        control=Control(0.0, 0.0, 0.0, False, False),
        speed_limit_kmh=30.0,
        traffic_mps=None,
        lane=lane_at(x),
        lane_gap_m=abs(y),
        parking=None,
        tail_lane=(1, -1),
        lights=b"",
        look_ahead=tuple((x + step / 2, 0.0) for step in range(9)),
    )._replace(**changes)


def cruise(from_m=0, to_m=205, **changes):
    """Half a metre a tick, from a quarter of a metre past `from_m`."""
    return [at(step / 2 + 0.25, **changes) for step in range(from_m * 2, to_m * 2)]


def stand(x, ticks, **changes):
    return [at(x, mps=0.0, **changes)] * ticks


def numbered(ticks):
    time_s = 0.0
    for number, tick in enumerate(ticks):
        time_s += DELTA_S
        yield tick._replace(frame=FIRST_FRAME + number, time_s=time_s)


def hit(after_tick, type_id="vehicle.mini.cooper", id=9):
    return Contact(FIRST_FRAME + after_tick + 1, id, type_id)


def judged(ticks, road=None, contacts=(), rules="leaderboard-2.0", limits=None, cause=None, marks=()):
    judge = Scorer(road or header(), RULES[rules], limits or RULES[rules].limits, contacts)
    for tick in numbered(ticks):
        judge.see(tick, [mark for mark in marks if mark.frame == tick.frame])
    return judge.conclude(cause, 1.0)


def record(ticks, **options):
    return route_record(judged(ticks, **options))


def driving_score(ticks, **options):
    return record(ticks, **options)["scores"]["score_composed"]


def write_trace(folder, ticks, road=None, contacts=(), cause=None, others=(), marks=()):
    writer = TraceWriter(folder, road or header())
    for tick in numbered(ticks):
        writer.tick(tick, others)
    for contact in contacts:
        writer.contact(contact)
    for mark in marks:
        writer.mark(mark)
    writer.close(Ending(cause, 1.0))
    return folder
