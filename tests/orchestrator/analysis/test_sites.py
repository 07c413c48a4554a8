"""Routes that share a site, from the variance to the verdict and the plan."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from orchestrator.analysis.inference import like_these_routes, sign_flip_p
from orchestrator.analysis.kid import kid_by_route
from orchestrator.analysis.looks import four_looks
from orchestrator.analysis.noise import clopper_pearson, flip_interval_over_sites
from orchestrator.analysis.planning import Forecast, Size, learn_from
from orchestrator.analysis.proposal import propose
from orchestrator.analysis.sites import mean_variance_over_sites, satterthwaite_df
from orchestrator.analysis.sizing import register, what_it_can_detect
from orchestrator.analysis.summary import summarise
from orchestrator.config.design import Assumptions, Design, StudyShape
from orchestrator.report import headline
from orchestrator.report.remarks import remarks
from orchestrator.results.explanation import FeatureModelInfo
from orchestrator.results.registration import Registration
from routekit.errors import InputError
from tests.orchestrator.made_up import arm, comparison, of_arms

SCORES = [100, 20, 60, 100, 35, 100, 80, 10, 100, 55, 100, 70]
deltas = st.lists(st.integers(-100, 100), min_size=2, max_size=15)


def at_sites(study, sites):
    return replace(study, routes=[replace(r, site=f"s{s}") for r, s in zip(study.routes, sites, strict=True)])


def in_turn(sites, each):
    return [n % sites for n in range(sites * each)]


def registered(sites, **design):
    by_id = {str(n): f"s{site}" for n, site in enumerate(sites)}
    return register(Design(**design), Assumptions(), StudyShape(), by_id, 1, 0, 3, by_id)


def test_a_hand_worked_variance():
    # The mean is 30, and the sites' residuals sum to 60, -20 and -40 over 3, 2 and 1 of the 6 routes.
    found = mean_variance_over_sites([40, 50, 60, 10, 30, -10], "aaabbc")
    assert found.variance == pytest.approx((3600 / (1 / 2) + 400 / (2 / 3) + 1600 / (5 / 6)) / 36)
    # The 8 ordered pairs within sites have products that sum to 2,200, and the squares sum to 3,400.
    assert found.correlation == pytest.approx((2200 / 8) / (3400 / 6))


@given(st.lists(st.integers(1, 9), min_size=2, max_size=8), st.floats(0, 1))
def test_the_degrees_of_freedom_are_those_of_the_matrix_formula(sizes, correlation):
    routes, member = sum(sizes), np.repeat(np.eye(len(sizes)), sizes, axis=0)
    covariance = (1 - correlation) * np.eye(routes) + correlation * member @ member.T
    weighted = (np.eye(routes) - 1 / routes) @ member / np.sqrt(1 - np.array(sizes) / routes)
    values = np.linalg.eigvalsh(weighted.T @ covariance @ weighted)
    expected = values.sum() ** 2 / (values @ values)
    assert satterthwaite_df(np.array(sizes, float), correlation) == pytest.approx(expected)


@given(deltas)
def test_with_one_route_a_site_it_is_the_plain_variance(values):
    found = mean_variance_over_sites(values, range(len(values)))
    assert found[:2] == pytest.approx((np.var(values, ddof=1) / len(values), len(values) - 1))
    assert like_these_routes(values, range(len(values))) == like_these_routes(values)


@given(deltas, st.integers(2, 4))
def test_copies_of_a_route_at_its_site_add_no_certainty(values, copies):
    sites = in_turn(len(values), copies)
    assert like_these_routes(values * copies, sites).interval() == pytest.approx(
        like_these_routes(values).interval(), abs=1e-9
    )
    assert sign_flip_p(values * copies, sites) == sign_flip_p(values)


def test_with_equal_sites_it_is_the_t_interval_of_their_means():
    values = np.random.default_rng(0).normal(0, 40, (3, 12))
    expected = stats.ttest_1samp(values.mean(axis=0), 0).confidence_interval()
    assert like_these_routes(values.ravel(), in_turn(12, 3)).interval() == pytest.approx(expected)


def test_false_positives_keep_their_rate_with_unequal_sites_where_ignoring_them_does_not():
    rng, sites = (
        np.random.default_rng(0),
        np.repeat(range(16), [9, 8, 6, 5, 4, 4, 3, 3, 2, 2, 2, 2, 1, 1, 1, 1]),
    )
    studies = (rng.normal(0, 25, (1000, 16))[:, sites] + rng.normal(0, 25, (1000, len(sites)))).tolist()
    allowed, ignored = (
        np.mean([like_these_routes(one, given).p <= 0.05 for one in studies])
        for given in (sites.tolist(), ())
    )
    assert 0.03 <= allowed <= 0.065 and ignored > 0.2


def test_arm_means_contrasts_and_interactions_all_count_sites():
    def summary(copies):
        scores = {"a/ue4": [100] * 12, "a/ue5": SCORES, "b/ue4": SCORES[::-1], "b/ue5": sorted(SCORES)}
        study = of_arms(*(arm(name, [[score] for score in own * copies]) for name, own in scores.items()))
        return summarise(at_sites(study, in_turn(12, copies)))

    def ends(found):
        effects = [*found.arms, *(one.difference for one in found.contrasts), *found.interactions]
        assert [one.sites for one in effects] == [12] * 9
        return [end for one in effects for end in (one.low, one.high)]

    assert ends(summary(4)) == pytest.approx(ends(summary(1)))


def test_the_interval_for_these_routes_is_the_same_with_sites():
    study = comparison([[100, 90]] * 12, [[score, 50] for score in SCORES])
    plain, shared = summarise(study).difference, summarise(at_sites(study, in_turn(4, 3))).difference
    assert plain.these == shared.these and plain.like != shared.like


def test_fewer_than_ten_sites_give_no_verdict_and_a_missing_site_is_not_counted():
    candidate = [[None if n % 10 == 9 else 20] for n in range(30)]
    summary = summarise(at_sites(comparison([[100]] * 30, candidate), in_turn(10, 3)))
    assert summary.difference.verdict is None
    assert "over 27 routes at 9 sites. A verdict takes at least 10 sites" in headline.text(summary)
    assert any(remark.startswith("The 27 routes are at 9 sites") for remark in remarks(summary))


def test_one_site_gives_no_interval():
    summary = summarise(at_sites(comparison([[100, 0]] * 12, [[score, 9] for score in SCORES]), [0] * 12))
    assert (summary.difference.like, summary.arms[0].low, summary.difference.verdict) == (None, None, None)


def test_sites_of_one_route_change_no_figure_and_no_word():
    study = comparison([[100, 60]] * 12, [[score, 100] for score in SCORES])
    plain, apart = summarise(study), summarise(at_sites(study, range(12)))
    assert (plain.difference, plain.arms, plain.main.noise) == (
        apart.difference,
        apart.arms,
        apart.main.noise,
    )
    assert "site" not in " ".join([headline.text(apart), *remarks(apart)])


def test_a_sequential_study_does_not_stop_on_the_routes_of_a_few_sites():
    def look(sites):
        registration = replace(registered(range(80)), stopping="sequential", looks=four_looks("like", 80, 1))
        study = comparison([[100]] * 80, [[40]] * 80, registration=registration)
        return summarise(at_sites(study, sites)).registration.look

    assert (look(in_turn(20, 4)), look(sorted(in_turn(20, 4)))) == (1, 2)


def test_the_flip_rate_is_no_surer_than_its_sites_allow():
    assert flip_interval_over_sites([0] * 40, in_turn(10, 4)) == clopper_pearson(0, 10)
    by_site, spread = [1, 1, *[0] * 8] * 4, [1] * 8 + [0] * 32
    assert flip_interval_over_sites(by_site, in_turn(10, 4)) == pytest.approx(clopper_pearson(2, 10))
    assert flip_interval_over_sites(spread, in_turn(10, 4)) == pytest.approx(clopper_pearson(8, 40))


def test_the_forecast_counts_what_a_site_has_in_common_once():
    # Of the 675 that a route's difference varies by, half of 15^2 is its site's.
    error = Forecast("like", Assumptions(), sites=in_turn(30, 4)).error(120, 1)
    assert (error.se**2, error.df) == pytest.approx((112.5 / 30 + 562.5 / 120, 29))


def test_the_forecast_power_is_that_of_simulated_studies():
    rng, sites = np.random.default_rng(0), [*in_turn(24, 2), *in_turn(8, 4)]
    forecast = Forecast("like", Assumptions(), sites=sites)
    studies = rng.normal(0, math.sqrt(112.5), (1000, 24))[:, sites] + rng.normal(
        0, math.sqrt(562.5), (1000, 80)
    )
    found = [
        like_these_routes(one, sites).p <= 0.05 for one in (studies + forecast.mde(Size(80, 1))).tolist()
    ]
    assert np.mean(found) == pytest.approx(0.8, abs=0.04)


def test_a_registration_keeps_its_sites_and_says_what_they_cost(tmp_path):
    registered(in_turn(30, 4)).write(tmp_path)
    text = what_it_can_detect(Registration.read(tmp_path))
    assert "about 8.4 DS" in text and "at 30 sites" in text
    assert "about 6.7 DS" in what_it_can_detect(registered(range(120)))
    assert "at least 10 sites, and these routes have 6" in what_it_can_detect(registered(in_turn(6, 20)))


def test_a_target_that_the_sites_cannot_reach_is_refused():
    assert registered(range(120), target_ds=7).looks[-1].routes == 120
    with pytest.raises(InputError, match=r"each further route at a new site.* at 12 sites"):
        registered(in_turn(12, 10), target_ds=7)


def test_a_plan_prices_a_sequential_design_whose_first_looks_have_too_few_sites():
    plan = propose(Design(target_ds=14), Assumptions(), "", StudyShape(), 120, 1, 0, sorted(in_turn(24, 5)))
    assert plan.sites == 24 and 0.75 < plan.designs[-1].power < 0.9


def test_a_pilot_shows_how_much_a_site_has_in_common():
    def share(sites):
        pilot = comparison([[100, 100]] * 144, [[score, score] for score in SCORES * 12])
        return learn_from(at_sites(pilot, sites), Assumptions()).site_share

    assert share(in_turn(36, 4)) == pytest.approx(1) and share(sorted(in_turn(36, 4))) == 0
    assert share(sorted(in_turn(12, 12))) == 0.5  # too few sites to lower it


def test_kid_leaves_out_whole_sites():
    x = np.tile(np.random.default_rng(0).normal(size=(3, 1, 4)).repeat(8, axis=1).reshape(24, 4), (2, 1))
    routes, model = (
        [(id, "left", 8) for id in "abcdef"],
        FeatureModelInfo(name="", sha256="", input=(1, 1), device=""),
    )
    plain, shared = (
        kid_by_route(x, x + 1, x, routes, model, sites) for sites in (None, {"d": "a", "e": "b", "f": "c"})
    )
    assert shared.value == plain.value and shared.high > plain.high
    assert plain.p is not None and shared.p is None
