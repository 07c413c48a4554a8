import json
from dataclasses import replace

import pandas
import pytest

import orchestrator
from orchestrator.analysis.looks import DecisionRule
from orchestrator.analysis.summary import summarise
from orchestrator.results.comparison import RouteInfo
from orchestrator.results.metrics import Measured
from orchestrator.routes.geometry import check_route
from orchestrator.workflows.compare import compare_sources
from routekit.routes.route import Scenario
from tests import gridley
from tests.orchestrator.made_up import arm, comparison, of_arms, printed, record, result_file, with_retries
from tests.support import shared

HIT, SLOW = ["hit"], ["Average speed is 50.0% of the traffic's one"]
CRASHED = "Failed - Simulation crashed"


def test_each_metric_averages_seeds_within_a_route_and_rates_are_over_the_distance_completed():
    baseline = [
        [record(length_m=1000), record(100, 0.36, length_m=1000, collisions_vehicle=HIT * 2)],
        [record(50, 0.7, length_m=2000, red_light=HIT, vehicle_blocked=HIT), record(1, length_m=2000)],
        [record(100, 0.85, length_m=500, min_speed_infractions=SLOW)] * 2,
    ]
    candidate = [[record(length_m=1000)] * 2, [record(length_m=2000), None], [record(length_m=500)] * 2]
    summary = summarise(comparison(baseline, candidate, reruns=([[0]], ())))
    (first, _), [difference] = summary.arm_metrics, summary.difference_metrics
    values = {name: figure.value for name, figure in first if isinstance(figure, Measured)}
    assert values == pytest.approx(
        {
            "driving_score": (68 + 35 + 85) / 3,
            "route_completion": 250 / 3,
            "infraction_score": (0.68 + 0.7 + 0.85) / 3,
            "success_rate": 1.5 / 3,
            "infractions_per_km": (1 + 2) / 2.5,
        }
    )
    by_kind = {kind: found.value for kind, found in first.per_km_by_kind.items() if found.value}
    assert by_kind == dict.fromkeys(
        ["collisions_vehicle", "red_light", "min_speed_infractions", "vehicle_blocked"], 0.4
    )
    assert (first.km_driven, difference.name, difference.weights) == (4, "ue5 - ue4", {"ue4": -1, "ue5": 1})
    assert (difference.success_rate.value, difference.infractions_per_km.value) == pytest.approx((0.5, -1.2))


@pytest.mark.parametrize("estimand", ["like", "these"])
def test_the_driving_scores_are_the_verdicts_own_and_only_their_differences_are_corrected(estimand):
    scores = {"a/ue4": 100, "a/ue5": 90, "b/ue4": 80, "b/ue5": 30}
    study = of_arms(
        *(
            arm(name, [[top - route, 90] for route in range(23)] + [[80, None]])
            for name, top in scores.items()
        )
    )
    study = replace(study, routes=[replace(route, site=str(int(route.id) // 2)) for route in study.routes])
    summary = summarise(with_retries(study, "a/ue5", [0], 5), DecisionRule(estimand))
    tested = [*(contrast.difference for contrast in summary.contrasts), *summary.interactions]
    for row, found in zip(summary.difference_metrics, tested, strict=True):
        assert dict(row.driving_score) == {
            **{"value": found.mean, "low": found.low, "high": found.high},
            **{"level": 0.99, "estimand": estimand, "corrected": True},
        }
        assert (row.sites, row.driving_score_with_broken_drives) == (12, found.mean_with_broken_drives)
        assert row.route_completion.value == pytest.approx(found.mean)  # these episodes have no penalty
        assert (row.route_completion.level, row.route_completion.corrected) == (0.95, False)
    for row, own in zip(summary.arm_metrics, summary.arms, strict=True):
        assert (row.driving_score.value, row.driving_score.low, row.driving_score.high) == (
            own.mean,
            own.low,
            own.high,
        )
    retried = summary.arm_metrics[1]
    assert retried.driving_score.low < retried.route_completion.low


def test_a_flawless_arm_is_not_certainly_flawless():
    [row] = summarise(comparison([[100]] * 10)).arm_metrics
    assert [row.driving_score.low, 100 * row.success_rate.low] == pytest.approx([69.15] * 2, abs=0.01)
    assert (row.driving_score.high, row.infractions_per_km.low) == (100, 0)
    assert row.infractions_per_km.high > 2


@pytest.mark.parametrize("drives", [[record(0)] * 2, [record(length_m=0, red_light=HIT), record()]])
def test_without_a_known_distance_there_is_no_rate(drives):
    summary = summarise(comparison([[one] for one in drives], [[100]] * 2))
    assert [bool(row.infractions_per_km) for row in (*summary.arm_metrics, *summary.difference_metrics)] == [
        False,
        True,
        False,
    ]
    json.dumps(summary.as_json(), allow_nan=False)


@pytest.mark.parametrize("name", ["bench2drive/tfpp/eval_bench2drive220_0", "lb20/polito_results"])
def test_the_metrics_equal_the_totals_that_the_evaluator_wrote(name):
    path = shared(f"data/results/{name}.json")
    totals = json.loads(path.read_bytes())["_checkpoint"]["global_record"]
    found = pandas.DataFrame(orchestrator.compare(path).metrics).set_index("metric")["value"]
    means = totals["scores_mean"]
    assert list(found[["driving_score", "route_completion", "infraction_score"]]) == pytest.approx(
        [means["score_composed"], means["score_route"], means["score_penalty"]]
    )
    del totals["infractions"]["outside_route_lanes"]  # a distance, not a rate
    if "bench2drive" in name:
        del totals["infractions"]["min_speed_infractions"]  # every checkpoint, however fast
    assert {kind: found[f"{kind}_per_km"] for kind in totals["infractions"]} == pytest.approx(
        totals["infractions"], abs=5e-4
    )


def test_the_abilities_equal_the_published_ones_wherever_the_records_suffice():
    folder = shared("data/results/bench2drive/tfpp")
    published = json.loads((folder / "merged_ability.json").read_bytes())
    [found] = orchestrator.compare(folder / "merged.json").summary.bench2drive_results
    assert [one.routes for one in found.abilities.values()] == [45, 80, 60, 10, 95]
    for name, ability in {**found.abilities, "mean": found.mean}.items():
        if name in ("Traffic_Signs", "mean"):
            least, most = ability.possible
            assert ability.value is None and most - 0.025 < least <= published[name] <= most + 1e-12
        else:
            assert ability.value == pytest.approx(published[name])


def test_the_figures_over_220_routes_are_those_in_the_merged_files():
    names = ("zoo/VAD", "zoo/TCP-only-traj", "zoo/UniAD-Base", "pdm_lite/merged")
    paths = [shared(f"data/results/bench2drive/{name}.json") for name in names]
    for path, found in zip(paths, orchestrator.compare(*paths).summary.bench2drive_results, strict=True):
        merged = json.loads(path.read_bytes())
        assert (found.driving_score, found.success_rate) == pytest.approx(
            (merged["driving score"], merged["success rate"])
        )


@pytest.mark.parametrize(
    ("drive", "past_junction", "earlier", "later"),
    [
        (record(), 0.5, (1, 1), (1, 1)),
        (record(), 1.02, (0.5, 0.5), (1, 1)),  # the junction lies in the route's last metres
        (record(60), 0.5, (0.5, 0.5), (1, 1)),
        (record(50), 0.5, (0, 0), (0, 0)),
        (record(100, 0.8, stop_infraction=HIT), 0.5, (0, 0), (0, 0)),
        (record(100, 0.6, collisions_vehicle=HIT), None, (0.5, 0.5), (1, 1)),
        (record(60), None, (0, 0.5), (0, 1)),
        (record(60, 0.7, red_light=HIT), None, (0, 0), (0, 0)),
    ],
)
def test_traffic_signs_under_both_formulas_is_open_only_where_the_junction_is_unknown(
    drive, past_junction, earlier, later
):
    routes = [RouteInfo("0", scenarios=("T_Junction",), past_junction=past_junction)]
    [found] = summarise(comparison([[drive]], routes=routes)).bench2drive_results
    signs = found.abilities["Traffic_Signs"]
    assert (signs.possible, found.traffic_signs_0_0_4.possible) == (earlier, later)
    assert (signs.value is None, found.mean, found.driving_score) == (earlier[0] < earlier[1], None, None)


def test_a_crashed_simulators_record_counts_in_bench2drives_figures_but_not_in_ours(tmp_path):
    drives = [record(route="0"), record(10, route="1", status=CRASHED)]
    named = [
        {**one, "scenario_name": "Accident_1", "save_name": "a", "town_name": "Town12"} for one in drives
    ]
    summary = orchestrator.compare(result_file(tmp_path / "a.json", named)).summary
    [found] = summary.bench2drive_results
    assert (found.driving_score, found.success_rate, found.abilities["Overtaking"].value) == (
        0.5,
        1 / 220,
        0.5,
    )
    assert (summary.main.bench2drive_headline.baseline, summary.arm_metrics[0].success_rate.value) == (0.5, 1)


@pytest.mark.parametrize(("kind", "has_ability"), [("Accident", True), ("KindOfOurOwn", False)])
def test_the_terminal_speaks_of_abilities_only_where_it_prints_one(tmp_path, kind, has_ability):
    named = {**record(), "scenario_name": f"{kind}_1", "save_name": "a", "town_name": "Town12"}
    text = printed(compare_sources([result_file(tmp_path / "a.json", [named])]), width=200)
    assert "over 220 routes" in text and ("abilities" in text) == has_ability


def test_a_planned_route_knows_where_it_is_past_its_first_junction():
    def planned(places):
        route = gridley.route(places, scenarios=(Scenario("a", "T_Junction", None, {}),))
        return check_route(route, gridley.planner())[0]

    crossing = planned(gridley.STRAIGHT)
    entry = next(number for number, point in enumerate(crossing.dense, 1) if point.x > 165.99)
    assert crossing.past_junction == (entry + 8) / len(crossing.dense)
    assert planned([(100, gridley.EAST_Y), (150, gridley.EAST_Y)]).past_junction is None
