"""Routes with scenarios on the stand-in's town, one for each way in which a scenario changes the score."""

from routekit.routes.route import Scenario, Trigger
from tests.gridley import route

AVENUE_Y, STREET_X = 185.25, 178.25  # the outer lane eastwards, and the two-lane street southwards


def scenario(kind, x, y, yaw=0.0, name=None, **parameters):
    """A pair is a range, and anything else a single value."""
    attributes = {
        tag: {"from": str(value[0]), "to": str(value[1])}
        if isinstance(value, tuple)
        else {"value": str(value)}
        for tag, value in parameters.items()
    }
    return Scenario(name or f"{kind}_1", kind, Trigger(x, y, 0.0, yaw), attributes)


def on_avenue(*scenarios, from_x=60):
    return route([(from_x, AVENUE_Y), (155, AVENUE_Y)], scenarios=scenarios)


def at(kind, x=66, **parameters):
    return scenario(kind, x, AVENUE_Y, **parameters)


PARKED = on_avenue(at("ParkedObstacle", distance=35))
WALKER = on_avenue(at("DynamicObjectCrossing", distance=30))
EMERGENCY = on_avenue(at("YieldToEmergencyVehicle", 96, distance=30), from_x=90)
TWO_WAYS = route(
    [(STREET_X, 200), (STREET_X, 295)],
    scenarios=(scenario("ParkedObstacleTwoWays", STREET_X, 204, 90.0, distance=50, frequency=(150, 200)),),
)
TURNING = route(
    [(125, AVENUE_Y), (STREET_X, 240)], scenarios=(scenario("VehicleTurningRoutePedestrian", 135, AVENUE_Y),)
)
