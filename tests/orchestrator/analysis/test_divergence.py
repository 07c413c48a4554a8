"""Where two drives first differ."""

import pytest

from orchestrator.analysis.divergence import compare_traces
from routekit.trace import Body, Control, Pose, read_trace
from tests.routekit.ticks import GREEN, RED, cruise, header, light_at, write_trace

DRIVE = cruise(0, 50, lights=GREEN)
BRAKING = Control(0.0, 0.0, 1.0, False, False)


def car(id, x):
    return Pose(Body(id, "vehicle.mini.cooper", (2.0, 1.0, 0.7)), x, 3.5, 0.0)


def compared(folder, ticks, others=(), stored_others=()):
    traces = []
    for name, drive, poses in (("stored", DRIVE, stored_others), ("new", ticks, others)):
        (folder / name).mkdir()
        traces.append(
            read_trace(write_trace(folder / name, drive, header(lights=[light_at(90)]), others=poses))
        )
    return compare_traces(*traces)


def from_tick_60(aside_m=0.0, **changes):
    later = (tick._replace(location=(tick.location[0], aside_m, 0.0), **changes) for tick in DRIVE[60:])
    return [*DRIVE[:60], *later]


@pytest.mark.parametrize(
    ("ticks", "subject", "detail", "apart_s"),
    [
        (from_tick_60(1.0, control=BRAKING), "control", "brake is 1, was 0", pytest.approx(3.05)),
        (from_tick_60(0.001, lights=RED), "ego", "its position is 0.001 m off", None),
        (from_tick_60(lights=RED), "traffic lights", "the light at x=90.0, y=5.0 is red, was green", None),
    ],
)
def test_it_names_the_time_the_place_and_what_can_have_caused_the_rest(
    tmp_path, ticks, subject, detail, apart_s
):
    found = compared(tmp_path, ticks).divergence
    assert (found.time_s, found.along_m) == (pytest.approx(3.05), 30.25)
    assert (found.subject, found.detail, found.apart_s) == (subject, detail, apart_s)
    assert found.step_s == (pytest.approx(3.0) if subject == "control" else None)


@pytest.mark.parametrize(
    ("others", "detail"),
    [
        ([car(8, 20.0), car(7, 10.0)], None),
        ([car(7, 10.0), car(8, 20.25)], "a vehicle.mini.cooper is 0.25 m off"),
        ([car(7, 10.0)], "a vehicle.mini.cooper near the ego is gone"),
    ],
)
def test_other_actors_are_matched_by_place_and_not_by_id(tmp_path, others, detail):
    found = compared(tmp_path, DRIVE[:40], others, stored_others=[car(2, 10.0), car(3, 20.0)])
    assert (found.ticks, found.divergence and found.divergence.detail) == (40, detail)
