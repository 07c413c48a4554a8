import carla
import pytest

from routekit.routes.gps import GeoReference, downsample, geo_reference, to_gps
from routekit.routes.route import DensePoint, Point, RoadOption
from tests import gridley


def line(*options):
    return [DensePoint(float(x), 0, 0, 0, 0, 0, RoadOption(option)) for x, option in enumerate(options)]


def test_the_origin_comes_from_the_map_or_is_the_evaluators_default():
    assert geo_reference("<geoReference><![CDATA[+lat_0=4.9e+1 +lon_0=-8]]></geoReference>") == (49, -8)
    assert geo_reference("<OpenDRIVE><header/></OpenDRIVE>") == GeoReference(42, 2)


def test_gps_agrees_with_the_client_library():
    text = gridley.TEXT.replace("+lat_0=0 +lon_0=0", "+lat_0=49 +lon_0=8")
    expected = carla.Map("town", text).transform_to_geolocation(carla.Location(120, -45, 3))
    gps = to_gps(geo_reference(text), Point(120, -45, 3))
    assert gps == pytest.approx({"lat": expected.latitude, "lon": expected.longitude, "z": 3}, abs=1e-9)


def test_a_plain_road_keeps_a_point_once_the_skipped_distance_exceeds_the_spacing():
    assert downsample(line(*[4] * 12), 3) == [0, 5, 10, 11]


def test_each_manoeuvre_and_both_ends_of_a_lane_change_are_kept():
    assert downsample(line(4, 4, 1, 1, 4, 4, 5, 5, 4, 4, 4), 200) == [0, 2, 4, 6, 7, 10]
