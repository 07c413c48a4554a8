import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from routekit.errors import InputError
from routekit.routes.route import Point, Route, Weather
from routekit.routes.route_xml import DEFAULT_WEATHER, MAX_FILE_MB, read_entries, read_routes, routes_xml
from tests.support import shared

POINTS = '<waypoints><position x="1" y="2" z="0"/><position x="3.5" y="-4e1" z="0"/></waypoints>'
ROUTE = Route("7", "Tôwn", (Point(1, 2, 0), Point(3.5, -40, 0)))


def document(body=POINTS, attributes='id="7" town="Tôwn"'):
    return f"<routes>\n<!-- mine -->\n<route {attributes}>\n{body}\n</route>\n</routes>\n"


def saved(folder, content):
    path = folder / "my routes é.xml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


numbers = st.floats(-1e6, 1e6)
names = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1)
weather = st.dictionaries(st.sampled_from(sorted(DEFAULT_WEATHER)), numbers)
routes = st.builds(
    Route,
    names,
    names,
    st.lists(st.builds(Point, numbers, numbers, numbers), min_size=2).map(tuple),
    st.just(())
    | st.tuples(st.builds(Weather, st.just(0), weather), st.builds(Weather, st.just(100), weather)),
)


@given(st.lists(routes, min_size=1, max_size=3))
def test_written_routes_read_back_exactly(tmp_path_factory, written):
    text = routes_xml(written)
    assert read_routes(saved(tmp_path_factory.getbasetemp(), text)) == written
    assert text.count("<scenarios/>") == len(written)


@pytest.mark.parametrize(
    "content",
    [
        codecs.BOM_UTF8 + document().replace("\n", "\r\n").encode(),
        document().encode("utf-16"),
        ('<?xml version="1.0" encoding="ISO-8859-1"?>' + document()).encode("latin-1"),
        document(attributes='town=" Tôwn " road_id="3" id="7 "'),
        document('<waypoint x="1" y="2" z="0" yaw="9"/><waypoint x="3.5" y="-40" z="0" yaw="9"/>'),
    ],
    ids=["windows", "utf-16", "latin-1", "padded", "leaderboard-1.0"],
)
def test_files_as_users_save_them_give_the_same_route(tmp_path, content):
    assert read_routes(saved(tmp_path, content)) == [ROUTE]


def test_weather_is_sorted_and_scenarios_are_named(tmp_path):
    body = (
        '<weathers><weather route_percentage="100" wetness="5"/><weather route_percentage="0" rain="1"/>'
        '</weathers><scenarios><scenario name="a" type="Accident"/></scenarios>'
    )
    [entry] = read_entries(saved(tmp_path, document(POINTS + body)))
    assert entry.route.weathers == (Weather(0, {}), Weather(100, {"wetness": 5}))
    assert [scenario.kind for scenario in entry.route.scenarios] == ["Accident"]
    assert entry.unknown_weather_fields == ("rain",)


def weathers(*shares):
    entries = "".join(f'<weather route_percentage="{share}"/>' for share in shares)
    return document(f"{POINTS}<weathers>{entries}</weathers>")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "not well-formed"),
        (document(f'{POINTS}<scenario type="Accident"/>'), "<scenario> would be ignored"),
        (
            document(f"{POINTS}<scenarios><senario><trigger_point/></senario></scenarios>"),
            "<senario> would be",
        ),
        (
            document(f'{POINTS}<scenarios><scenario name="a&#10;b" type="A"/></scenarios>'),
            "control character",
        ),
        (document()[:-20], "not well-formed"),
        ('<?xml version="1.0" encoding="klingon"?><routes/>', "not well-formed"),
        ("<OpenDRIVE/>", "no <route> element"),
        ('<!DOCTYPE r [<!ENTITY a "b">]>' + document(), "entities"),
        ("<a>" * 100_000, "nest more than"),
        (document() + " " * MAX_FILE_MB * 2**20, "larger than the limit"),
        (document(attributes='town="T"'), "<route> number 1: <route> needs the attribute id"),
        (document(attributes='id="1" town="T&#155;2J"'), "control character"),
        (document(""), "has 0 keypoints"),
        (document(POINTS.replace("3.5", "3,5")), "route '7': keypoint 2: x='3,5' must be a number"),
        (document(POINTS.replace("3.5", "nan")), "must be a number"),
        (document(POINTS.replace(' z="0"', "")), "keypoint 1: <position> needs the attribute z"),
        (weathers(), "<weathers> is empty"),
        (weathers(10, 100), "from 0 to 100, not from 10 to 100"),
        (weathers(0, 0, 100), "the same route_percentage"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_file_is_refused_with_its_name_and_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=r"my routes é\.xml") as refusal:
        read_routes(saved(tmp_path, content))
    assert cause in str(refusal.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.xml cannot be read"):
        read_routes(tmp_path / "absent.xml")


def test_every_published_route_file_is_read_whole():
    files = sorted(shared("data/routes").glob("*/*.xml"))
    assert files
    for file in files:
        assert len(read_routes(file)) == file.read_text().count("<route ")
