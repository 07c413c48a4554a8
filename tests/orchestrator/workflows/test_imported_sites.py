import json
from dataclasses import replace

import pytest
from scipy import stats

from orchestrator import compare
from orchestrator.workflows.compare import compare_sources
from orchestrator.workflows.imported_sites import UNKNOWN_SITES
from routekit.errors import InputError
from routekit.routes.route import Point, Route, Scenario, Trigger
from routekit.routes.route_xml import routes_xml
from tests.orchestrator.made_up import record, result_file
from tests.support import orchestrator, shared

LOSS_AT_SITE = [60, 60, 60, 0, 0, 0, 0, 0, 0, 0]
IDS = range(4 * len(LOSS_AT_SITE))


def route(number, town="Town01", kind="ControlLoss"):
    """Four routes in a row meet their scenario at one place."""
    x = 200.0 * (number // 4)
    scenario = Scenario(f"{kind}_1", kind, Trigger(x + number % 4, 0, 0, 0), {})
    return Route(str(number), town, (Point(x - 50, 0, 0), Point(x + 50, 0, 0)), scenarios=(scenario,))


@pytest.fixture
def sources(tmp_path):
    named = {"town_name": "Town01", "scenario_name": "ControlLoss_1"}
    scores = {"a": [90] * len(IDS), "b": [90 - LOSS_AT_SITE[number // 4] for number in IDS]}
    return [
        result_file(tmp_path / f"{name}.json", [{**record(own[n], route=n), **named} for n in IDS])
        for name, own in scores.items()
    ]


def test_failures_at_three_places_are_three_observations_and_not_twelve(sources, tmp_path):
    (tmp_path / "r.xml").write_text(routes_xml(map(route, range(50))))
    done = orchestrator("compare", *sources, "--routes", "r.xml", "--json", cwd=tmp_path)
    found = json.loads(done.stdout)["difference"]
    expected = stats.ttest_1samp([-loss for loss in LOSS_AT_SITE], 0).confidence_interval()
    assert (found["routes"], found["sites"], found["verdict"]) == (40, 10, "inconclusive")
    assert (found["like"]["low"], found["like"]["high"]) == pytest.approx(expected, abs=0.01)
    assert UNKNOWN_SITES not in compare_sources(sources, route_file=tmp_path / "r.xml").notes


def test_unknown_sites_are_named_where_they_can_matter(sources, tmp_path):
    assert UNKNOWN_SITES in compare_sources(sources).notes
    assert UNKNOWN_SITES not in compare_sources([result_file(tmp_path / "one.json", [record()])]).notes


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        ([], "is in the results, but not in this file"),
        ([route(39), replace(route(0), id="39")], "is in this file more than once"),
        ([route(39, town="Town02")], "is in 'Town02' here, and in 'Town01' in the results"),
        ([route(39, kind="Accident")], "lacks the scenario 'ControlLoss'"),
    ],
)
def test_another_route_file_is_refused(sources, tmp_path, last, cause):
    (tmp_path / "r.xml").write_text(routes_xml([*map(route, IDS[:-1]), *last]))
    with pytest.raises(InputError, match=f"r.xml: route '39' {cause}.*Give --routes"):
        compare(*sources, routes=tmp_path / "r.xml")


def test_published_results_get_the_sites_of_their_benchmark():
    results = shared("data/results/bench2drive/pdm_lite/merged.json")
    [arm] = compare(results, routes=shared("data/routes/bench2drive/bench2drive220.xml")).summary.arms
    assert (len(arm.routes), arm.sites) == (220, 195)
