"""The estimator, its intervals and its test, on made-up features."""

import itertools
from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from orchestrator.analysis.attribution import spearman
from orchestrator.analysis.kid import KernelSums, kid_by_route
from orchestrator.results.explanation import FeatureModelInfo
from tests.support import needs_for_kid


def by_definition(x, y):
    def k(a, b):
        return (a @ b / len(a) + 1) ** 3

    pairs = itertools.permutations(range(len(x)), 2)
    return np.mean([k(x[i], x[j]) + k(y[i], y[j]) - k(x[i], y[j]) - k(x[j], y[i]) for i, j in pairs])


def routes_of(rng, count, frames=8):
    """The frames of one route are alike."""
    return np.repeat(rng.normal(size=(count, 6)), frames, axis=0) + 0.3 * rng.normal(size=(count * frames, 6))


@given(st.lists(st.integers(2, 5), min_size=2, max_size=4), st.integers(0, 99))
def test_any_subset_of_the_groups_has_the_kid_of_its_own_frames(sizes, seed):
    x, y = np.random.default_rng(seed).normal(size=(2, sum(sizes), 5))
    rest = range(1, len(sizes))
    assert KernelSums.of(x, y, sizes).kid(rest) == pytest.approx(by_definition(x[sizes[0] :], y[sizes[0] :]))


def test_equal_pictures_give_zero_where_the_usual_estimator_goes_negative():
    x = np.random.default_rng(0).normal(size=(1100, 8))
    sums = KernelSums.of(x, x, [600, 500])
    assert sums.kid([0, 1]) == pytest.approx(0, abs=1e-12) and sums.kid([0, 1], matched=False) < -1e-3
    assert sums.swap_p([[0], [1]]) == 1


def test_it_agrees_with_torchmetrics_when_set_to_its_estimator():
    needs_for_kid(find_spec("torchmetrics"), "the kid extra and torchmetrics")
    import torch
    from torchmetrics.image.kid import poly_mmd

    x, y = np.abs(np.random.default_rng(0).normal(0, [[[0.5]], [[0.7]]], (2, 700, 2048))).astype(np.float32)
    expected = poly_mmd(torch.from_numpy(x).double(), torch.from_numpy(y).double()).item()
    assert expected > 0.01
    assert KernelSums.of(x, y, [300, 400]).kid([0, 1], matched=False) == pytest.approx(expected, abs=1e-9)


def test_swapping_whole_routes_rarely_finds_a_gap_that_is_only_each_routes_own_noise():
    rng, units = np.random.default_rng(0), [[route] for route in range(10)]
    ps = [KernelSums.of(routes_of(rng, 10), routes_of(rng, 10), [8] * 10).swap_p(units) for _ in range(200)]
    assert np.mean(np.array(ps) <= 0.05) <= 0.09


def test_the_interval_covers_the_distance_although_a_routes_frames_are_alike():
    rng, units = np.random.default_rng(0), [[route] for route in range(20)]
    samples = [routes_of(rng, 20) for _ in range(200)]
    sums = [KernelSums.of(x, x + 0.5, [8] * 20) for x in samples]
    truth = np.mean([each.kid(range(20)) for each in sums])
    assert np.mean([low < truth < high for low, high in (each.interval(units) for each in sums)]) >= 0.9


def test_a_look_that_changes_on_one_type_of_route_shows_there_only():
    x = routes_of(np.random.default_rng(0), 4)
    y = x + 2 * (np.arange(32) >= 16)[:, np.newaxis]
    routes = [("a", "left", 8), ("b", "left", 8), ("c", "right", 8), ("d", "right", 8)]
    kid = kid_by_route(x, y, x, routes, FeatureModelInfo(name="none", sha256="", input=(1, 1), device="cpu"))
    left, right = kid.types
    assert (left.value, left.high, kid.floor) == (0, 0, 0) and right.value > kid.value > 0
    assert [route.low > 0 for route in kid.routes] == [False, False, True, True]


def test_the_rank_correlation_and_its_p_match_the_exact_ones_with_ties():
    kids, deltas = [0.1, 0.4, 0.2, 0.9, 0.5, 0.3], [0, -40, 0, -100, -10, 0]
    exact = stats.spearmanr(kids, deltas).statistic
    ranks = stats.rankdata(deltas)
    null = [np.corrcoef(order, ranks)[0, 1] for order in itertools.permutations(range(6))]
    rho, p = spearman(kids, deltas)
    assert rho == pytest.approx(exact)
    assert p == pytest.approx(np.mean(np.abs(null) >= abs(exact) - 1e-9), abs=0.01)
