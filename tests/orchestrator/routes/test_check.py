import pytest

from orchestrator.config.resolving import named_profiles
from orchestrator.routes.check import RouteFileCheck
from orchestrator.routes.geometry import check_route
from orchestrator.routes.repair import without_bad_keypoints
from routekit.routes.route import Weather
from routekit.routes.route_xml import read_routes, routes_xml
from tests import gridley
from tests.gridley import EAST_Y, LEFT, NORTH_X, STRAIGHT, WEST_Y, route, route_file
from tests.support import orchestrator, shared

# On the straight way through the crossing, but nearer to the centre of the northbound lane.
SNAPS_WRONG = [STRAIGHT[0], (NORTH_X, EAST_Y + 0.3), STRAIGHT[1]]
STRAY = [STRAIGHT[0], (120, 240), STRAIGHT[1]]


def findings_of(places, text=gridley.TEXT):
    plan, findings = check_route(route(places), gridley.planner(text))
    assert (plan is None) == any(finding.refuses for finding in findings)
    return [(finding.refuses, finding.message) for finding in findings]


@pytest.mark.parametrize(
    "places",
    [STRAIGHT, LEFT, [STRAIGHT[0], (186, EAST_Y), STRAIGHT[1]], [(x, EAST_Y) for x in range(100, 160, 2)]],
    ids=["straight", "left", "harmless junction keypoint", "dense keypoints"],
)
def test_a_sound_route_has_no_findings(places):
    assert findings_of(places) == []


@pytest.mark.parametrize(
    ("places", "cause"),
    [
        (SNAPS_WRONG, "keypoint 2 (x=181.8, y=182.1) lies in a junction"),
        (STRAY, "keypoint 2 (x=120.0, y=240.0) is 55 m from any driving lane"),
        ([(100, EAST_Y), (110, WEST_Y)], "a detour: the way from keypoint 1"),
        ([(100, EAST_Y), (90, EAST_Y)], "planned only 0 m long"),
        ([(100, EAST_Y), (80, EAST_Y), (140, EAST_Y)], "20 m past keypoint 2"),
    ],
    ids=["junction", "stray", "wrong side", "backwards", "out of order"],
)
def test_a_route_that_the_planner_would_change_is_refused_with_its_keypoint(places, cause):
    [(refuses, message)] = findings_of(places)
    assert refuses and cause in message


def test_an_unreachable_leg_is_refused():
    [(refuses, message)] = findings_of(STRAIGHT, gridley.without_junctions())
    assert refuses and "no lanes lead from keypoint 1 to keypoint 2" in message


def test_a_start_on_the_kerb_is_only_noted():
    [(refuses, message)] = findings_of([(100, EAST_Y + 6), (240, EAST_Y + 3.5)])
    assert not refuses and "beside the driving lanes" in message


def test_what_an_engine_lacks_is_a_note_until_that_engine_is_named(tmp_path):
    town02 = tmp_path / "town02_opt.xodr"
    town02.write_text(gridley.TEXT)
    rainy = routes_xml([route(STRAIGHT, weathers=(Weather(0, {"precipitation": 80}),))])
    (tmp_path / "r.xml").write_text(rainy.replace("Gridley", "Town02"))
    checks = [
        RouteFileCheck(tmp_path / "r.xml", [town02], engines)
        for engines in ({}, named_profiles(["ue4"]), named_profiles(["ue5"]))
    ]
    assert [check.refused for check in checks] == [0, 0, 1]
    for report in ("\n".join(checks[0].report()), "\n".join(checks[2].refusals())):
        assert "ue5 lacks the town Town02" in report and "weather that ue5 cannot show" in report


def test_a_map_named_after_another_town_is_not_used(tmp_path):
    (tmp_path / "Town02.xodr").write_text(gridley.TEXT)
    check = RouteFileCheck(route_file(tmp_path / "r.xml", route(STRAIGHT)), [tmp_path / "Town02.xodr"])
    assert check.refusals() == ["route 0: no map of Gridley was given; add --map Gridley.xodr"]


def test_the_repaired_copy_passes_and_the_input_is_untouched(tmp_path):
    hopeless = route([(120, 240), STRAIGHT[1]], "5")
    routes = [route(SNAPS_WRONG), route(STRAY), route(LEFT, "left"), hopeless, route(STRAIGHT, "1")]
    source, copy = tmp_path / "mine.xml", tmp_path / "repaired.xml"
    original = routes_xml(routes).replace("<scenarios/>", "<weathers/>", 1)
    source.write_text(original)

    done = orchestrator("routes", "check", source, "--map", gridley.FILE, "--repair", copy)
    assert done.returncode == 1 and "1 accepted, 4 refused" in done.stdout
    for cause in ("the same id", "not a whole number", "<weathers> is empty", "route 5: left out"):
        assert cause in done.stdout
    assert read_routes(copy) == [
        route(STRAIGHT),
        route(STRAIGHT, "2"),
        route(LEFT, "3"),
        route(STRAIGHT, "1"),
    ]
    assert orchestrator("routes", "check", copy, "--map", gridley.FILE).returncode == 0

    (tmp_path / "link.xml").symlink_to(source)
    done = orchestrator(
        "routes", "check", source, "--map", gridley.FILE, "--repair", "link.xml", "--force", cwd=tmp_path
    )
    assert done.returncode == 2 and "never overwritten" in done.stderr
    assert source.read_text() == original


def check_case(name):
    return RouteFileCheck(
        shared(f"cases/{name}.xml"), [shared("data/maps/Town10HD.xodr")], named_profiles(["both"])
    )


def test_the_sound_town10_routes_have_the_official_lengths():
    lengths_m = [verdict.plan.length_m for verdict in check_case("sound").verdicts]
    assert lengths_m == [158.332, 146.574, 157.841, 150.671]


@pytest.mark.parametrize(
    ("case", "cause"), [("junction-keypoints", "1,372 m long"), ("stray-keypoint", "46 m from any")]
)
def test_the_unsound_town10_routes_are_refused(case, cause):
    [refusal] = check_case(case).refusals()
    assert cause in refusal


def test_an_end_that_snaps_to_another_lane_of_a_junction_is_named_as_the_cause():
    [(refuses, message)] = findings_of([(130, EAST_Y), SNAPS_WRONG[1]])
    assert refuses and "move keypoint 2 out of its junction" in message


def test_a_repair_that_would_leave_the_street_is_given_up():
    wrong_way = [(100, EAST_Y), (120, EAST_Y), (140, EAST_Y), (150, WEST_Y)]
    assert without_bad_keypoints(route(wrong_way), gridley.planner()) is None
    one_slip = route([(100, EAST_Y), (120, WEST_Y), (140, EAST_Y)])
    assert without_bad_keypoints(one_slip, gridley.planner()) == route([(100, EAST_Y), (140, EAST_Y)])


def test_keypoints_of_the_first_leaderboard_count_at_any_depth(tmp_path):
    first, second = (f'<waypoint x="{x}" y="{y}" z="0"/>' for x, y in STRAIGHT)
    (tmp_path / "r.xml").write_text(
        f'<route id="0" town="Gridley">{first}<weather>{second}</weather></route>'
    )
    assert read_routes(tmp_path / "r.xml")[0].keypoints == route(STRAIGHT).keypoints


@pytest.mark.parametrize("engines", [(), ("ue4",)])
def test_a_placeholder_for_the_town_gets_the_advice_to_name_it(tmp_path, engines):
    (tmp_path / "r.xml").write_text(routes_xml([route(STRAIGHT)]).replace("Gridley", "_"))
    [refusal] = RouteFileCheck(
        tmp_path / "r.xml", [gridley.FILE], named_profiles(engines) if engines else {}
    ).refusals()
    assert "write the town's name in the file" in refusal


def check_field_case(name):
    return RouteFileCheck(shared(f"cases/field/{name}/route.xml"), [shared("data/maps/Town10HD.xodr")])


@pytest.mark.parametrize(
    ("case", "length_m"), [("nested-waypoints", 103.63), ("sound-end-in-junction", 352.034)]
)
def test_sound_routes_from_the_field_are_accepted(case, length_m):
    [verdict] = check_field_case(case).verdicts
    assert not verdict.refused and verdict.plan.length_m == length_m


def test_the_route_from_the_field_that_only_another_street_would_mend_is_left_out(tmp_path):
    [said] = check_field_case("repair-takes-another-street").write_repaired(tmp_path / "r.xml", force=False)
    assert "no route can be repaired" in said
