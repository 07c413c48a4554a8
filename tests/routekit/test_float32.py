import carla
from hypothesis import given
from hypothesis import strategies as st

from routekit.float32 import distance, distance_beyond, is_ahead, moved, vector_of

coordinates = st.floats(-8000, 8000, width=32)
places = st.builds(carla.Location, coordinates, coordinates, st.floats(-50, 50, width=32))
yaws = st.floats(-180, 180, width=32)


@given(places, places)
def test_a_distance_is_the_clients_to_the_last_bit(a, b):
    assert distance(vector_of(a), vector_of(b)) == a.distance(b)


@given(places, yaws)
def test_a_point_right_on_a_limit_falls_on_the_clients_side_of_it(origin, yaw):
    point = moved(vector_of(origin), 5.0, yaw)
    assert (distance_beyond(point, vector_of(origin), 5.0) > 0) == (
        carla.Location(*point).distance(origin) > 5.0
    )


@given(places, yaws)
def test_a_point_right_abeam_is_ahead_when_the_client_says_so(origin, yaw):
    point, forward = moved(vector_of(origin), 3.0, yaw + 90), carla.Rotation(yaw=yaw).get_forward_vector()
    expected = (carla.Location(*point) - origin).dot(forward) > 0
    assert is_ahead(point, vector_of(origin), vector_of(forward)) == expected
