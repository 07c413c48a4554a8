"""What counts as a difference, and what may be blamed for a gap."""

from dataclasses import replace

import pytest

from orchestrator.analysis.attribution import attribute
from orchestrator.analysis.summary import summarise
from orchestrator.report.explanation import conclusion, correlation
from orchestrator.results.contrasts import ByRole
from orchestrator.results.explanation import FACTORS, measured, not_run
from orchestrator.workflows.explain.drives import harness_row, world_figures
from orchestrator.workflows.explain.physics import physics_figures
from routekit.episode.result import AttemptResult
from tests.orchestrator.made_up import comparison


def controls(*differing, **replaced):
    sides = {"baseline": "ue4", "candidate": "ue5"}
    return {"sides": sides, **{name: measured(name in differing) for name in FACTORS}, **replaced}


def study(mean, verdict, sensors=("carla_camera",), harness="leaderboard", deltas=()):
    """A contrast with this mean and verdict, and an interval of 4 DS either way."""
    found = summarise(comparison([[50]] * 6, [[50 + delta] for delta in deltas or [0] * 6])).main
    interval = found.difference.like.model_copy(update={"low": mean - 4, "high": mean + 4})
    return found.model_copy(
        update={
            "difference": found.difference.model_copy(
                update={"mean": mean, "verdict": verdict, "like": interval}
            ),
            "facts": ByRole(baseline={"sensors": list(sensors)}),
            "harnesses": ByRole(baseline=harness, candidate="executor"),
        }
    )


@pytest.mark.parametrize(
    ("differing", "summary", "suspects", "words"),
    [
        (["rendering"], study(-30, "different"), ["rendering"], "only rendering can account for it"),
        (["rendering"], study(-30, None), ["rendering"], "not proof"),
        (["rendering"], study(0, "equivalent"), [], "nothing is blamed, although rendering differs"),
        (["rendering"], study(-3, "inconclusive"), [], "does not establish a gap"),
        (["rendering"], study(0, None), [], "nothing is blamed"),
        (["rendering"], study(-30, "different", sensors=()), [], "No control found a difference that could"),
        (["harness"], study(-30, "different", harness="executor"), [], "No control found"),
        (["physics", "rendering"], study(-30, "different"), ["physics", "rendering"], "cannot say how much"),
    ],
)
def test_a_factor_is_a_suspect_only_if_it_reaches_an_agent_that_has_a_gap(
    differing, summary, suspects, words
):
    found = attribute(controls(*differing), summary)
    assert found["suspects"] == suspects == [name for name in FACTORS if found[name]["suspect"]]
    assert [name for name in FACTORS if found[name]["differs"]] == differing
    assert words in conclusion(found)


def test_a_control_that_did_not_run_is_not_ruled_out():
    found = attribute(controls("physics", rendering=not_run("blank")), study(-30, "different"))
    assert "not ruled out: rendering" in conclusion(found)


@pytest.mark.parametrize(
    ("deltas", "words"),
    [
        ([0, -10, -20, -30, -40, -50], "is -1.00 (permutation p = 0.00"),
        ([0] * 6, "the same on every route"),
        ([0, -10, -20], "it takes 5 routes"),
    ],
)
def test_the_look_is_correlated_with_the_score_only_where_that_means_something(deltas, words):
    kid = {"routes": [{"id": str(number), "value": number / 10} for number in range(6)]}
    found = attribute(controls(rendering=measured(True, kid=kid)), study(0, None, deltas=deltas))
    assert words in correlation(found) and "exploratory" in correlation(found)


def scored(driving_score):
    scores = {"score_composed": driving_score}
    record = {"status": "Completed", "infractions": {}, "scores": scores, "meta": {"duration_game": 20}}
    return AttemptResult("scored", record=record)


@pytest.mark.parametrize(
    ("official", "again", "outcome"),
    [
        (scored(100), 100, "same"),
        (scored(70), 70, "same"),
        (scored(70), 100, "differs"),
        (scored(70), 60, "noisy"),
        (replace(scored(100), disagreements=["red_light"]), 60, "differs"),
    ],
)
def test_the_harness_is_not_blamed_for_a_server_that_does_not_repeat_itself(official, again, outcome):
    assert harness_row(official, scored(100), scored(again))["outcome"] == outcome


def test_the_world_differs_beyond_rerun_noise_even_when_the_gaps_cancel():
    def differs(*routes):
        names = ("baseline", "candidate", "again")
        rows = [
            {name: {"ds": ds, "duration_s": 20} for name, ds in zip(names, route, strict=True)}
            for route in routes
        ]
        return world_figures(rows)["differs"]

    assert differs((100, 70, 100), (70, 100, 70))
    assert not differs((100, 70, 100), (70, 70, 100))


def replay(acceleration_mps2, ticks=80):
    times_s = [0.05 * (tick + 1) for tick in range(ticks)]
    samples = [(acceleration_mps2 * time_s**2 / 2, 0, 0, acceleration_mps2 * time_s) for time_s in times_s]
    return {"pull_away": samples, "braking": [], "steady_turn": []}


def test_physics_differs_beyond_the_gap_between_two_replays_on_one_engine():
    found = physics_figures(replay(2), replay(1), replay(2))
    assert (found["differs"], found["speed_gap_mps"], found["path_gap_m"]) == (True, 4, 8)
    assert found["manoeuvres"][0]["candidate"]["acceleration_mps2"] == 1
    assert not physics_figures(replay(2), replay(1.9), replay(2.1))["differs"]


def test_a_contact_ends_the_comparison_and_is_not_taken_for_physics():
    found = physics_figures(replay(2), replay(2, ticks=30), replay(2))
    assert not found["differs"] and found["manoeuvres"][0]["cut_by_contact"]
    assert not physics_figures(replay(2), replay(2, ticks=3), replay(2))["ran"]
