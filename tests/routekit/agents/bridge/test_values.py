"""The value types that stand in for an absent client give what the real client gives."""

import copy

import carla
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from routekit.agents.bridge import values

PLACES = st.tuples(*[st.floats(-5000, 5000)] * 3)
ANGLES = st.tuples(*[st.floats(-360, 360)] * 3)


def numbers(vector):
    return [vector.x, vector.y, vector.z]


@given(PLACES, PLACES, st.floats(0.1, 10))
def test_vector_arithmetic_is_equal_to_the_last_bit(first, second, factor):
    def results(module):
        a, b = module.Location(*first), module.Location(*second)
        vectors = (a + b, a - b, module.Vector3D(*first) * factor, module.Location(module.Vector3D(*second)))
        return [*map(numbers, vectors), a.distance(b), a.length(), a.dot(b), a == b]

    assert results(values) == results(carla)


@given(PLACES, ANGLES, st.tuples(*[st.floats(-10, 10)] * 3))
def test_a_transform_turns_and_moves_as_the_clients_does(place, angles, point):
    def results(module):
        pose = module.Transform(module.Location(*place), module.Rotation(*angles))
        axes = [
            numbers(get()) for get in (pose.get_forward_vector, pose.get_right_vector, pose.get_up_vector)
        ]
        return (
            axes,
            numbers(pose.transform(module.Location(*point))),
            pose.get_matrix(),
            pose.get_inverse_matrix(),
        )

    for ours, theirs, tolerance in zip(
        results(values), results(carla), (1e-6, 2e-3, 1e-6, 5e-3), strict=True
    ):
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance)


@pytest.mark.parametrize("module", [values, carla], ids=["ours", "the client's"])
def test_a_control_rounds_what_it_is_given_and_a_transform_copies_its_parts(module):
    control, location = module.VehicleControl(0.1, brake=1), module.Location(x=1)
    pose = module.Transform(location)
    location.x, pose.location.z = 2, 0.5
    assert (control.throttle, control.brake, control.gear) == (float(np.float32(0.1)), 1.0, 0)
    assert (numbers(pose.location), numbers(module.Transform().location)) == ([1, 0, 0.5], [0, 0, 0])


def test_values_can_be_copied():
    pose = values.Transform(values.Location(1, 2, 3))
    assert copy.deepcopy(pose) == pose
