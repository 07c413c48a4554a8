import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from orchestrator.analysis import intervals

QUICK = settings(max_examples=60, derandomize=True, deadline=None)
SHARES = st.sampled_from([0, 1, 0.5, 1e-15, 1 - 1e-15]) | st.floats(0, 1)


@pytest.mark.parametrize(("passed", "routes"), [(0, 10), (10, 10), (4, 10), (33, 220), (1, 2)])
def test_passes_and_failures_get_the_exact_binomial_interval(passed, routes):
    shares = np.array([1.0] * passed + [0.0] * (routes - passed))
    assert intervals.share_interval(shares) == pytest.approx(
        tuple(stats.binomtest(passed, routes).proportion_ci())
    )


def test_a_bounded_scores_interval_is_close_to_the_resampling_that_it_stands_in_for():
    scores = np.array([100, 100, 100, 60, 100, 35, 100, 84, 100, 100, 12, 100.0])
    weights = np.random.default_rng(0).dirichlet(np.ones(13), 40_000)
    resampled = np.quantile(weights @ [*scores, 0], 0.025), np.quantile(weights @ [*scores, 100], 0.975)
    assert intervals.score_interval(scores, 100) == pytest.approx(resampled, abs=1)


@pytest.mark.parametrize("events", [0, 1, 12])
def test_evenly_spread_events_on_many_routes_get_the_exact_poisson_interval(events):
    counts = np.array([1.0] * events + [0.0] * (5000 - events))
    exact = stats.chi2.ppf(0.025, 2 * events) if events else 0, stats.chi2.ppf(0.975, 2 * events + 2)
    assert intervals.rate_interval(counts, np.full(5000, 0.002)) == pytest.approx(
        np.array(exact) / 20, rel=3e-3
    )


def test_events_that_come_in_bursts_widen_a_rates_interval():
    spread, burst = (
        intervals.rate_interval(np.array(counts, float), np.ones(20))
        for counts in ([1] * 20, [10, 10] + [0] * 18)
    )
    assert burst[0] < spread[0] / 2 and burst[1] > spread[1] * 2


def test_copies_of_a_route_at_its_site_add_no_certainty():
    values, km = np.array([1, 0, 1, 1, 0, 1, 1, 1, 0, 1.0]), np.linspace(0.1, 1, 10)
    sites = np.repeat(range(10), 4).tolist()
    for interval in (intervals.share_interval, intervals.share_difference_interval):
        assert interval(values.repeat(4), sites) == pytest.approx(interval(values))
    counts = values * np.arange(10) ** 2
    assert intervals.rate_interval(counts.repeat(4), km.repeat(4), sites) == pytest.approx(
        intervals.rate_interval(counts, km)
    )


def test_arms_that_agree_on_every_route_are_not_certainly_equal():
    low, high = intervals.share_difference_interval(np.zeros(20))
    assert (low, high) == pytest.approx((-0.1345, 0.1345), abs=1e-4)  # t(19) x sqrt(2) / 22
    low, high = intervals.rate_difference_interval(np.zeros((2, 20)), np.full((2, 20), 0.5), [-1, 1])
    assert (low, high) == pytest.approx((-0.2960, 0.2960), abs=1e-4)  # t(19) x sqrt(2) / 10 km


@QUICK
@given(
    st.lists(st.tuples(SHARES, st.integers(0, 9), st.floats(0.001, 20), st.integers(0, 4)), min_size=1),
    st.booleans(),
)
def test_every_interval_is_finite_and_holds_its_estimate_or_is_absent_with_one_site(routes, shared):
    shares, counts, km, places = np.array(routes, float).T
    sites = places.tolist() if shared else ()
    rate, both = counts.sum() / km.sum(), (np.array([counts[::-1] * 2, counts]), np.array([km, km]))
    for estimate, found in (
        (shares.mean(), intervals.share_interval(shares, sites)),
        (shares.mean(), intervals.share_difference_interval(shares, sites)),
        (rate, intervals.rate_interval(counts, km, sites)),
        (-rate, intervals.rate_difference_interval(*both, [-1, 1], sites)),
    ):
        if (len(set(sites)) or len(routes)) < 2:
            assert found is None
        else:
            assert (
                np.isfinite(found).all()
                and found[0] - 1e-9 <= estimate <= found[1] + 1e-9
                and found[0] < found[1]
            )
