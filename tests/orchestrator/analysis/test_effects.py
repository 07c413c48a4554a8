"""Studies of more than two arms."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from orchestrator.analysis.effects import family
from orchestrator.analysis.summary import summarise
from orchestrator.config.design import StudyShape
from tests.orchestrator.made_up import arm, of_arms

NAMES = ("a/ue4", "a/ue5", "b/ue4", "b/ue5")
SCORES = np.random.default_rng(0).uniform(0, 100, (4, 30, 2)).round()


def two_by_two(scores):
    return summarise(of_arms(*map(arm, NAMES, scores)))


@given(st.integers(1, 4), st.integers(2, 4))
def test_the_registered_family_is_the_one_that_is_tested(agents, engines):
    arms = [arm(f"agent{a}/engine{e}", []) for a in range(agents) for e in range(engines)]
    assert len(family(arms)) == StudyShape(agents, engines).tests


def test_each_agent_is_compared_across_engines_and_each_engine_across_agents():
    summary = two_by_two(SCORES.tolist())
    assert [c.names for c in summary.contrasts] == [
        [NAMES[i], NAMES[j]] for i, j in ((0, 1), (2, 3), (0, 2), (1, 3))
    ]
    assert {c.difference.level for c in summary.contrasts} == {0.99}
    data = summary.as_json()
    assert {"name", "agent", "engine", "mean"} <= set(data["arms"][0]) and "difference" not in data
    assert {"sides", "difference", "routes"} <= set(data["contrasts"][0])
    assert {"agents", "engines", "mean", "low", "high"} <= set(data["interactions"][0])


def test_the_interaction_is_the_t_interval_of_the_difference_of_differences():
    (found,) = two_by_two(SCORES.tolist()).interactions
    a4, a5, b4, b5 = SCORES.mean(axis=2)
    assert (found.agents, found.engines) == (("a", "b"), ("ue4", "ue5"))
    assert (found.low, found.high) == pytest.approx(
        stats.ttest_rel(b5 - b4, a5 - a4).confidence_interval(0.99)
    )
    assert found.these.se == pytest.approx(np.hypot(np.sqrt(SCORES.var(axis=2, ddof=1).sum() / 2), 25) / 30)


def test_an_arm_without_scores_takes_only_its_own_contrasts_with_it():
    summary = two_by_two([*SCORES[:3].tolist(), [[None, None]] * 30])
    assert [c.difference is not None for c in summary.contrasts] == [True, False, True, False]
    assert [one.mean for one in summary.arms] == pytest.approx([*SCORES[:3].mean(axis=(1, 2)), None])
    assert (summary.interactions, summary.tests) == ([], 5)
