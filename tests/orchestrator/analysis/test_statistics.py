import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from orchestrator.analysis.bands import confirmed_changes, permutation_p
from orchestrator.analysis.inference import Estimate, like_these_routes, on_these_routes
from orchestrator.analysis.looks import DecisionRule
from orchestrator.analysis.noise import clopper_pearson
from orchestrator.analysis.summary import summarise
from orchestrator.results.penalties import points_lost, score_at_any_speed
from orchestrator.results.records import parse_record
from tests.orchestrator.made_up import comparison, record, summary_json, with_retries

SLOW = ["Average speed is 50.0% of the surrounding traffic's one"]
runs = st.lists(st.integers(0, 100), min_size=1, max_size=3)
routes = st.lists(st.tuples(runs, runs), min_size=2, max_size=14)


def difference(baseline, candidate, **options):
    return summary_json(comparison(baseline, candidate), DecisionRule(**options))["difference"]


def test_the_interval_for_routes_like_these_is_the_paired_t_interval():
    deltas = np.random.default_rng(0).normal(-5, 25, 30)
    assert like_these_routes(deltas).interval() == pytest.approx(
        stats.ttest_1samp(deltas, 0).confidence_interval()
    )


def test_an_arms_variance_counts_with_its_weight_squared():
    # The variances of the two means are 400 and 100; the arm of weight 0 has too few seeds to have one.
    found = on_these_routes([[[100, 60]], [[50, 30]], [[7]]], (-0.5, 0.5, 0))
    assert (found.mean, found.se**2, found.df) == pytest.approx((-20, 500 / 4 + 25**2, 2))


@pytest.mark.parametrize("df", [1, 9, 40, 5000])
def test_the_detectable_effect_is_found_four_times_in_five(df):
    assert stats.nct.sf(stats.t.ppf(0.975, df), df, Estimate(0, 1, df).mde()) == pytest.approx(0.8)


@pytest.mark.parametrize(
    ("mean", "se", "verdict"),
    [
        (10, 2, "different"),
        (0.5, 1, "equivalent"),
        (2.5, 1, "different but within the margin"),
        (2, 4, "inconclusive"),
    ],
)
def test_the_verdict_follows_the_intervals(mean, se, verdict):
    assert Estimate(mean, se, 50).verdict(margin_ds=5) == verdict


def test_identical_runs_never_give_an_interval_of_no_width():
    found = difference([[100, 100]] * 10, [[100, 100]] * 10)
    assert (found["like"]["se"], found["these"]["se"]) == (5.0, 2.5)
    assert found["verdict"] == "inconclusive"


def test_nine_routes_give_no_verdict_about_routes_like_these_but_one_about_themselves():
    arms = [[100, 100]] * 9, [[20, 20]] * 9
    assert difference(*arms)["verdict"] is None
    assert difference(*arms, estimand="these")["verdict"] == "different"


def test_with_one_seed_the_wider_interval_stands_in_for_these_routes():
    found = difference([[100]] * 12, [[20]] * 12, estimand="these")
    assert (found["these"], found["estimand"], found["verdict"]) == (None, "like", "different")


@given(routes)
def test_swapping_the_arms_mirrors_the_difference(both):
    first, second = zip(*both, strict=True)
    there, back = difference(first, second), difference(second, first)
    assert there["like"]["low"] == pytest.approx(-back["like"]["high"])
    assert (there["verdict"], there["sign_flip_p"]) == (back["verdict"], back["sign_flip_p"])


@given(routes)
def test_every_breakdown_adds_up_to_the_difference_and_bands_hold_their_mean(both):
    summary = summary_json(comparison(*zip(*both, strict=True)))
    for table in ("parts", "strata", "types"):
        total = sum(group["contribution"] for group in summary[table])
        assert total == pytest.approx(summary["difference"]["mean"], abs=1e-9)
    for arm in (row["baseline"] for row in summary["routes"] if row["baseline"]["band"]):
        low, high = arm["band"]
        assert 0 <= low <= arm["mean"] <= high <= 100 and high - low > 10


def test_reruns_feed_the_band_and_stay_out_of_the_difference():
    summary = summary_json(comparison([[100], [80]], [[100], [80]], reruns=([[60]], [[100]])))
    rerun, other = (row["baseline"] for row in summary["routes"])
    half_width = stats.t.ppf(0.975, 3) * math.sqrt(800 * 1.5)
    assert summary["difference"]["mean"] == 0
    assert (rerun["band"], rerun["band_from"]) == ([max(80 - half_width, 0), 100], "reruns")
    assert other["band_from"] == "borrowed"
    assert (summary["noise"]["baseline"]["mean_gap"], summary["noise"]["baseline"]["flip_rate"]) == (40, 1)


def test_identical_reruns_keep_a_band_and_say_so():
    arm = summary_json(comparison([[50]], reruns=([[50]], ())))["routes"][0]["baseline"]
    assert arm["band"] == pytest.approx([50 - 15.912, 50 + 15.912], abs=1e-3)
    assert arm["band_note"] == "no variation in 2 runs"


def test_with_no_repeats_anywhere_there_is_no_band_and_no_flag():
    row = summary_json(comparison([[100], [100]], [[0], [100]]))["routes"][0]
    assert (row["baseline"]["band"], row["flagged"]) == (None, False)


def test_calibration_scores_narrow_a_band():
    study = comparison([[50], [50]])
    study = replace(study, arms=[replace(study.arms[0], calibration_scores={"0": [48, 52] * 5})])
    known, other = (row["baseline"] for row in summary_json(study)["routes"])
    assert (known["band_from"], other["band_from"]) == ("calibration", "borrowed")
    assert known["band"][0] > 40 and other["band"][0] < 30


@pytest.mark.parametrize(("seeds", "confirmed"), [(3, None), (6, True)])
def test_a_route_that_moved_is_flagged_and_six_seeds_confirm_it(seeds, confirmed):
    steady = [[100] * seeds] * 11
    rows = summary_json(comparison([[100] * seeds, *steady], [[30] * seeds, *steady]))["routes"]
    assert [row["flagged"] for row in rows] == [True] + [False] * 11
    assert rows[0]["confirmed"] is confirmed


def test_the_permutation_test_and_its_correction_agree_with_scipy():
    rng = np.random.default_rng(1)
    pairs = [(rng.normal(0, 1, 6), rng.normal(shift, 1, 6)) for shift in (0, 0, 1, 1.5, 2, 4)]
    expected = [
        stats.permutation_test(pair, lambda a, b, axis: a.mean(axis) - b.mean(axis)).pvalue for pair in pairs
    ]
    assert [permutation_p(*pair) for pair in pairs] == pytest.approx(expected)
    assert confirmed_changes(pairs) == list(stats.false_discovery_control(expected) <= 0.1)


@pytest.mark.parametrize("hits", [0, 2, 10])
def test_the_flip_interval_is_clopper_pearsons(hits):
    assert clopper_pearson(hits, 10) == pytest.approx(stats.binomtest(hits, 10).proportion_ci())


def test_stuck_goes_by_status_and_not_by_score():
    assert parse_record(record(100, 0.1)).ending == "completed"
    assert parse_record(record(99, status="Failed - TickRuntime")).ending == "stuck"
    assert parse_record(record(10, status="Failed - Agent deviated from the route")).ending == "deviated"


def test_a_route_with_no_score_on_one_arm_is_dropped_from_both():
    summary = summary_json(comparison([[90, 70], [10, 10]], [[60, None], [None, None]]))
    assert summary["unpaired"] == [{"id": "1", "reason": "ue5: the server crashed (3 attempts)"}]
    assert (summary["difference"]["mean"], len(summary["missing"])) == (-30, 3)
    assert summary["totals"]["candidate"]["bounds"] == [15, 90]


def test_a_verdict_that_hangs_on_missing_episodes_is_fragile():
    fragile = difference([[70]] * 16, [[55]] * 12 + [[None]] * 4)
    sturdy = difference([[70]] * 16, [[5]] * 15 + [[None]])
    assert (fragile["verdict"], fragile["fragile"]) == ("different", True)
    assert (sturdy["verdict"], sturdy["fragile"]) == ("different", False)


def test_interval_and_verdict_hold_with_and_without_the_drives_that_stalled_and_broke():
    study = comparison([[100]] * 40, [[100]] * 40)
    found = summarise(with_retries(study, "ue5", range(8), 20)).difference
    counted = summarise(comparison([[100]] * 40, [[20]] * 8 + [[100]] * 32)).difference
    assert (found.mean, found.mean_with_broken_drives, found.verdict) == (0, -16, "inconclusive")
    assert (found.low, found.high) == (counted.low, summarise(study).difference.high)


def test_a_clean_drive_that_was_cut_short_widens_nothing():
    study = comparison([[100]] * 40, [[100]] * 40)
    retried = summarise(with_retries(study, "ue5", range(8), None))
    assert (retried.difference, len(retried.retried)) == (summarise(study).difference, 8)


def test_readings_of_opposite_signs_are_no_difference():
    found = summarise(with_retries(comparison([[60]] * 20, [[100]] * 20), "ue5", range(20), 10)).difference
    assert (found.mean, found.mean_with_broken_drives, found.verdict) == (40, -50, "inconclusive")


def test_one_arm_has_both_readings_too():
    (only,) = summarise(with_retries(comparison([[100]] * 10), "ue4", range(4), 20)).arms
    assert (only.mean, only.mean_with_broken_drives, only.high) == (100, 68, 100) and only.low < 40


def test_a_seed_that_one_arm_lacks_counts_on_neither():
    summary = summarise(comparison([[24, 100]], [[None, 100]]))
    assert (summary.difference.mean, summary.main.half_pairs) == (0, 1)
    assert [one.mean for one in summary.arms] == [100, 100]


@given(routes)
def test_a_route_is_flagged_exactly_when_it_lies_outside_its_noise_band(both):
    for row in summarise(comparison(*zip(*both, strict=True), reruns=([[50]], [[50]]))).main.routes:
        low, high = row.noise_band
        assert low == -high and row.flagged == (abs(row.delta) > high)
        assert row.baseline.mean_band[0] <= row.baseline.mean <= row.baseline.mean_band[1]


def test_bench2drives_figures_are_over_the_paired_routes():
    summary = summarise(comparison([[100], [100], [30]], [[100], [100], [None]], rules="bench2drive"))
    assert [figures.success_rate for _, figures in summary.main.each(summary.main.bench2drive)] == [1, 1]


def test_a_route_that_flips_only_in_its_rerun_is_sometimes_stuck():
    found = summarise(comparison([[100]], [[100]], reruns=([[40]], [[100]]))).main
    assert found.routes[0].baseline.flips and [group.name for group in found.strata] == ["sometimes stuck"]


def test_a_product_penalty_is_shared_on_the_logarithmic_scale():
    lost = points_lost(
        parse_record(record(80, 0.6 * 0.6 * 0.6, collisions_vehicle=["hit"] * 2)), "leaderboard-2.0"
    )
    penalised = 80 * (1 - 0.216)
    expected = {
        "completion": 20,
        "collisions_vehicle": penalised * 2 / 3,
        "off_lane_and_other": penalised / 3,
    }
    assert lost == pytest.approx(expected)


def test_an_additive_penalty_is_shared_by_its_weights():
    one = record(100, 1 / 2.4, collisions_pedestrian=["hit"], red_light=["ran"])
    lost = points_lost(parse_record(one), "leaderboard-2.1")
    assert lost["collisions_pedestrian"] / lost["red_light"] == pytest.approx(1 / 0.4)
    assert lost["off_lane_and_other"] == pytest.approx(0)


@pytest.mark.parametrize(
    ("rules", "penalty", "expected"),
    [("leaderboard-2.0", 0.7 * 0.85, 70), ("leaderboard-2.1", 1 / 1.6, 100 / 1.4)],
)
def test_the_minimum_speed_penalty_can_be_taken_back(rules, penalty, expected):
    slow = record(100, penalty, red_light=["ran"], min_speed_infractions=SLOW)
    assert score_at_any_speed(parse_record(slow), rules) == pytest.approx(expected)
    summary = summary_json(comparison([[100]] * 2, [[slow]] * 2, rules=rules))
    assert summary["without_min_speed"]["mean"] == pytest.approx(expected - 100)
