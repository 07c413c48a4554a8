import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from orchestrator.analysis.looks import four_looks, look_alphas
from orchestrator.analysis.planning import Forecast, Size, learn_from
from orchestrator.analysis.sizing import register, what_it_can_detect
from orchestrator.analysis.summary import summarise
from orchestrator.config.design import Assumptions, Design, StudyShape
from orchestrator.config.loading import load_config
from orchestrator.results.registration import Registration
from orchestrator.workflows.protocol import draft
from routekit.errors import InputError
from routekit.files import text_hash
from routekit.routes.route_xml import read_routes
from tests.orchestrator.made_up import arm, comparison, of_arms, summary_json, with_retries
from tests.support import ROOT, orchestrator

LOOK_ALPHAS = (0.0031, 0.0105, 0.0214, 0.0364)
SEQUENTIAL = {"stopping": "sequential", "target_ds": 10}


def registered(routes, seeds=1, reruns=0, shape=None, **design):
    return register(
        Design(**design),
        Assumptions(),
        shape or StudyShape(),
        {str(i): f"hash {i}" for i in range(routes)},
        seeds,
        reruns,
        3,
    )


def played(deltas, **design):
    """A sequential study of up to 62 routes, as far as these differences go."""
    study = comparison(
        [[50]] * 62, [[50 + delta] for delta in deltas], registration=registered(62, **SEQUENTIAL, **design)
    )
    driven = {str(route) for route in range(len(deltas))}
    return summary_json(
        study.with_episodes(lambda arm: [run for run in arm.episodes if run.route_id in driven])
    )


@pytest.mark.parametrize("tests", [1, 3, 5])
def test_the_four_looks_spend_each_tests_share_of_five_percent(tests):
    z, quarters = stats.norm.isf(np.array(look_alphas(tests)) / 2), np.arange(1, 5)
    correlation = np.sqrt(np.minimum.outer(quarters, quarters) / np.maximum.outer(quarters, quarters))
    inside = stats.multivariate_normal(cov=correlation, seed=0).cdf(z, lower_limit=-z)
    assert inside == pytest.approx(1 - 0.05 / tests, abs=2e-4)
    assert look_alphas(1) == LOOK_ALPHAS


@pytest.mark.parametrize(("seeds", "routes"), [(1, 55), (3, 32), (5, 27)])
def test_routes_needed_to_find_ten_points(seeds, routes):
    forecast = Forecast("like", Assumptions())
    assert forecast.mde(Size(routes, seeds)) <= 10 < forecast.mde(Size(routes - 1, seeds))
    assert forecast.cheapest(10, pool=routes) == Size(routes, seeds)


def test_the_sequential_design_takes_one_seed_a_route_and_ten_reruns():
    registration = registered(150, seeds=3, reruns=1, **SEQUENTIAL)
    assert [(look.routes, look.seeds) for look in registration.looks] == [(16, 1), (31, 1), (47, 1), (62, 1)]
    assert len(registration.route_seeds(registration.looks[0])) == 16 + 10
    assert len(registration.route_seeds(registration.looks[-1])) == 62 + 10


def test_a_small_pool_gets_more_seeds_and_no_look_below_ten_routes():
    assert [(look.routes, look.seeds) for look in registered(30, **SEQUENTIAL).looks] == [
        (15, 5),
        (23, 5),
        (30, 5),
    ]


def test_looks_at_these_routes_go_by_seed_rounds_from_two():
    assert [(look.routes, look.seeds) for look in four_looks("these", 20, 4)] == [(20, 2), (20, 3), (20, 4)]


def test_a_target_out_of_reach_is_refused_with_the_nearest_design():
    with pytest.raises(
        InputError, match=r"within 20 routes finds 5 DS.*nearest that does is 214 routes x 1 seed"
    ):
        registered(20, seeds=3, target_ds=5)
    with pytest.raises(
        InputError, match=r"and 30 GPU-hours.*20 routes x 8 seeds.*target_ds: 7 takes 20 routes x 4"
    ):
        registered(20, seeds=3, target_ds=5, estimand="these", budget_gpu_hours=30)


def test_a_design_over_its_budget_is_refused():
    with pytest.raises(InputError, match=r"20 GPU-hours\) exceeds budget_gpu_hours: 19"):
        registered(20, seeds=3, budget_gpu_hours=19)


@pytest.mark.parametrize(
    ("name", "sentence"),
    [
        ("gpu-node", "Up to 62 routes x 1 seed, in 4 looks, can detect a difference of about 9.9 DS"),
        ("classic", "misses the target of 5 DS, which takes 20 routes x 8 seeds"),
    ],
)
def test_the_shipped_designs_say_what_they_can_detect(name, sentence):
    config = load_config(ROOT / f"configs/{name}.yaml")
    assert sentence in what_it_can_detect(
        draft(config, {route.id: "" for route in read_routes(config.routes)})
    )


def test_a_registration_survives_its_file_and_an_edit_is_noticed(tmp_path):
    registration = registered(62, **SEQUENTIAL, question="Ça change ?")
    registration.write(tmp_path)
    assert Registration.read(tmp_path) == registration
    assert replace(registration, route_hashes=registration.route_hashes[::-1]).sha256 != registration.sha256
    path = tmp_path / "registration.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), "margin_ds": 9.0}))
    with pytest.raises(InputError, match="edited after it was hashed"):
        Registration.read(tmp_path)


@pytest.mark.parametrize(
    ("deltas", "look", "stop", "verdict"),
    [
        ([-40, -20] * 8, 1, "difference", "different"),
        ([-30, 30] * 15 + [0], 2, "futility", "inconclusive"),
        ([0] * 31, 2, "equivalence", "equivalent"),
        ([-40, 22] * 31, 4, "last look", "different"),
        ([-30, 30] * 8, 2, None, "inconclusive"),
    ],
)
def test_a_sequential_study_stops_when_the_answer_is_in(deltas, look, stop, verdict):
    summary = played(deltas)
    assert (summary["registration"]["look"], summary["registration"]["stop"]) == (look, stop)
    assert summary["difference"]["verdict"] == verdict
    assert summary["difference"]["level"] == pytest.approx(1 - LOOK_ALPHAS[look - 1])


def test_without_the_futility_stop_the_study_goes_on():
    assert played([-30, 30] * 15 + [0], stop_for_futility=False)["registration"]["look"] == 3


def test_rescoring_does_not_move_the_look_at_which_a_study_stopped():
    study = comparison(
        [[50]] * 16, [[20], [80]] * 8, registration=registered(62, **SEQUENTIAL), stopped_at_look=1
    )
    summary = summary_json(study)
    assert (summary["registration"]["stop"], summary["missing"]) == ("earlier rules", [])
    assert summary["difference"]["level"] == pytest.approx(1 - LOOK_ALPHAS[0])


def test_a_look_waits_for_its_own_routes_however_many_later_ones_are_done():
    study = comparison([[90]] * 62, [[10]] * 62, registration=registered(62, **SEQUENTIAL))
    summary = summary_json(study.with_episodes(lambda arm: arm.episodes[1:]))
    assert (summary["registration"]["look"], summary["registration"]["stop"]) == (1, None)
    assert summary["difference"]["routes"] == 15


def test_seeds_added_later_leave_the_verdict_alone():
    summary = summary_json(comparison([[100, 100]] * 12, [[100, 0]] * 12, registration=registered(12)))
    assert (summary["difference"]["mean"], summary["routes"][0]["candidate"]["runs"]) == (0, [100])
    assert (summary["exploratory"]["episodes"], summary["exploratory"]["difference"]["mean"]) == (24, -50)
    assert "verdict" not in summary["exploratory"]["difference"]


def test_a_study_that_met_more_noise_than_planned_names_its_expansion():
    registration = registered(60, target_ds=10)
    calm, wild = (
        summary_json(comparison([[50]] * 60, [[50 - gap], [50 + gap]] * 30, registration=registration))[
            "registration"
        ]
        for gap in (10, 45)
    )
    assert (calm["power"]["adequate"], calm["power"]["expansion"]) == (True, None)
    larger = wild["power"]["expansion"]
    assert not wild["power"]["adequate"] and larger["seeds"] == 1
    assert wild["power"]["mde"] * (60 / larger["routes"]) ** 0.5 == pytest.approx(10, abs=0.2)


def test_a_small_pilot_cannot_lower_the_spread_of_effects():
    small, large = (learn_from(comparison([[40, 60]] * n, [[40, 60]] * n), Assumptions()) for n in (10, 30))
    assert (small.run_sd, small.effect_sd, large.effect_sd) == (pytest.approx(200**0.5), 15, 0)


@pytest.mark.parametrize(("routes", "run_sd"), [(2, 15), (9, 15), (10, 0)])
def test_a_few_routes_that_happen_to_repeat_do_not_show_that_there_is_no_noise(routes, run_sd):
    pilot = comparison([[100, 100]] * routes, [[100, 100]] * routes)
    assert learn_from(pilot, Assumptions()).run_sd == run_sd


def test_plan_prices_designs_and_prefers_routes_to_seeds(tmp_path):
    plan = json.loads(orchestrator("plan", "--json", cwd=tmp_path).stdout)
    designs = {design["name"]: design for design in plan["designs"]}
    fixed, sequential = designs["cheapest fixed"], designs["cheapest sequential"]
    assert (fixed["routes"], round(fixed["gpu_hours"]), plan["buys_more"]) == (55, 18, "routes")
    assert [fixed["power"], sequential["power"]] == pytest.approx([0.8, 0.8], abs=0.02)
    assert sequential["expected_episodes"] < 0.85 * fixed["episodes"]


def test_plan_says_which_design_a_sequential_config_would_drive(tmp_path):
    (tmp_path / "orchestrator.yaml").write_text("design: {stopping: sequential, target_ds: 10}")
    printed = " ".join(orchestrator("plan", cwd=tmp_path).stdout.split())
    assert "`run` takes the size of the cheapest sequential one" in printed


def test_plan_fails_for_a_config_whose_target_is_out_of_reach():
    done = orchestrator("plan", "--config", ROOT / "configs/classic.yaml", "--budget", 20)
    assert done.returncode == 1 and "20 routes x 8 seeds" in " ".join(done.stdout.split())


def test_a_registration_of_format_1_verifies_and_keeps_its_hash():
    folder = Path(__file__).parent / "format_1"  # written by release 0.1
    registration = Registration.read(folder)
    assert registration.sha256 == json.loads((folder / "registration.json").read_text())["sha256"]
    assert ([look.alpha for look in registration.looks], registration.shape.tests) == (list(LOOK_ALPHAS), 1)


def test_a_field_that_this_release_does_not_know_is_hashed_too(tmp_path):
    registered(12).write(tmp_path)
    content = {**json.loads((tmp_path / "registration.json").read_text()), "reused": ["studies/a"]}
    del content["sha256"]
    digest = text_hash(json.dumps(content, sort_keys=True))
    (tmp_path / "registration.json").write_text(json.dumps({**content, "sha256": digest}))
    assert Registration.read(tmp_path).sha256 == digest


def test_a_larger_family_takes_more_routes_and_pays_for_every_arm():
    two, four = (registered(200, shape=shape, **SEQUENTIAL) for shape in (StudyShape(2, 1), StudyShape(2, 2)))
    assert (two.looks[-1].routes, two.question) == (62, "Do the agents score differently?")
    assert 85 < four.looks[-1].routes < 100 and "shared among 5 tests" in what_it_can_detect(four)
    power, episodes = Forecast.of(four).outlook(four.looks, 10)
    assert (power, episodes) == (pytest.approx(0.8, abs=0.03), 4 * four.looks[-1].routes)


@pytest.mark.parametrize(("third", "look", "stop"), [([10], 1, "difference"), ([20, 80], 2, "all settled")])
def test_a_study_of_three_arms_goes_on_until_every_contrast_is_settled(third, look, stop):
    scores = {"a/ue4": [[50]] * 100, "b/ue4": [[90]] * 100, "c/ue4": [[s] for s in third * 100][:100]}
    registration = registered(100, shape=StudyShape(3, 1), **SEQUENTIAL)
    found = summarise(of_arms(*map(arm, scores, scores.values()), registration=registration)).registration
    assert (found.look, found.stop) == (look, stop)


def test_a_look_waits_for_an_episode_that_has_retries_left():
    study = comparison([[90]] * 62, [[None]] + [[10]] * 61, registration=registered(62, **SEQUENTIAL))
    waiting = study.with_episodes(lambda own: [replace(one, pending=not one.score) for one in own.episodes])
    assert [summarise(one).registration.stop for one in (study, waiting)] == ["difference", None]


def test_a_sequential_study_does_not_stop_on_what_only_the_retries_show():
    study = comparison([[100]] * 62, [[100]] * 62, registration=registered(62, **SEQUENTIAL))
    stalled, clean = (summarise(with_retries(study, "ue5", range(0, 62, 3), ds)) for ds in (20, None))
    assert (clean.registration.look, clean.difference.verdict) == (2, "equivalent")
    assert (stalled.registration.look, stalled.difference.verdict) == (4, "inconclusive")
