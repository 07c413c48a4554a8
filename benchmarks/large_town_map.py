"""A generated town of the size of Town12, and a route file like Bench2Drive's on it."""

import itertools
import random
import re

from routekit.routes.route import Point, Route, Scenario, Trigger
from tools.make_town import EAST, LANE_M, NORTH, SETBACK_M, Junction, Street, town

NAME = "Largeville"
WIDTH = re.compile(r'<width sOffset="0" a="([\d.]+)"[^>]*/><roadMark sOffset="0"([^>]*)/>')
FLAT = '<elevation s="0" a="0" b="0" c="0" d="0"/>'
RECORDS = 9  # of width and of marking, on each lane
ZERO = f"{0:.16e}"


def opendrive(side=25, block_m=416.0):
    """A grid of `side` by `side` junctions and four-lane streets: by default 10 km square, with 10,000 roads."""
    grid = {
        (x, y): Junction(100_000 + x * side + y, complex(x, y) * block_m, has_lights=(x + y) % 2 == 0)
        for x, y in itertools.product(range(side), repeat=2)
    }
    ends = [
        (junction, grid[x + dx, y + dy], heading)
        for (x, y), junction in grid.items()
        for dx, dy, heading in ((1, 0, EAST), (0, 1, NORTH))
        if (x + dx, y + dy) in grid
    ]
    streets = [Street(number, *each, block_m=block_m) for number, each in enumerate(ends, 1)]
    return _as_wordy_as_roadrunner(town(NAME, list(grid.values()), streets))


def _as_wordy_as_roadrunner(text):
    """CARLA's towns have about 110 elements and 12 KB a road, and few lanes that a client takes as straight."""

    def records(match):
        starts = [f'sOffset="{0.1 * index:.16e}"' for index in range(RECORDS)]
        shape = f'a="{float(match[1]):.16e}" b="{ZERO}" c="{ZERO}" d="{ZERO}"'
        parts = [
            *(f"<width {start} {shape}/>" for start in starts),
            *(f"<roadMark {start}{match[2]}/>" for start in starts),
            "<userData>",
            *(f'<vectorLane laneId="{{{"0" * 36}}}" {start} travelDir="forward"/>' for start in starts),
            "</userData>",
        ]
        return "".join(f"\n{' ' * 96}{part}" for part in parts)

    return WIDTH.sub(records, text).replace(FLAT, FLAT.replace('c="0"', 'c="1e-12"'))


def routes(count, side=25, block_m=416.0, seed=0):
    """Each crosses a junction, with a keypoint every 2 m for 50 m before and after it, and has one scenario."""
    rng, found = random.Random(seed), []
    for number in range(count):
        centre = complex(rng.randrange(1, side - 1), rng.randrange(1, side - 1)) * block_m
        heading, turn = 1j ** rng.randrange(4), rng.choice([1, 1j, -1j])
        beside = -1j * LANE_M * (0.5 if turn == 1j else 1.5)
        along = [SETBACK_M + 1.3 + 2 * step for step in range(25)]
        places = [centre + heading * (beside - m) for m in reversed(along)]
        places += [centre + heading * turn * (beside + m) for m in along]
        keypoints = tuple(Point(round(place.real, 1), round(-place.imag, 1), 0.0) for place in places)
        trigger = Trigger(*keypoints[2], {1: 0.0, 1j: 270.0, -1: 180.0, -1j: 90.0}[heading])
        scenario = Scenario("ControlLoss_1", "ControlLoss", trigger, {})
        found.append(Route(str(number), NAME, keypoints, (), (scenario,)))
    return found
