"""What counts as a difference, and what may be blamed for a gap."""

from dataclasses import replace

import pytest

from orchestrator.analysis.attribution import explanation_of
from orchestrator.analysis.physics_gap import physics_gap
from orchestrator.analysis.summary import summarise
from orchestrator.analysis.world_gap import world_gap
from orchestrator.report.explanation import conclusion, correlation, finding
from orchestrator.report.outputs import write_outputs
from orchestrator.results.contrasts import ByRole
from orchestrator.results.explanation import (
    FACTORS,
    Controls,
    Engines,
    FeatureModelInfo,
    HarnessControl,
    Kid,
    NotRun,
    PixelGap,
    ReferenceDrive,
    RenderingControl,
    RouteKid,
    WorldRoute,
)
from orchestrator.workflows.explain.drives import harness_route
from routekit.episode.result import AttemptResult
from routekit.errors import InputError
from tests.orchestrator.made_up import arm, comparison, of_arms


def world(*routes):
    """Each route is its three Driving Scores."""
    drives = [[ReferenceDrive(ds=ds, duration_s=20) for ds in route] for route in routes]
    return world_gap([WorldRoute(id="0", baseline=a, candidate=b, again=c) for a, b, c in drives])


def rendering(differs, kid=None):
    pixels = PixelGap(gap=9 * differs, floor=0)
    return RenderingControl(
        differs=differs, frames=9, blank_poses=0, pixels=pixels, kid=kid, kid_reason=None, samples=[]
    )


def controls(*differing, candidate="ue5", **replaced):
    found = {
        "harness": HarnessControl(differs="harness" in differing, ds_gap=0, routes=[]),
        "world": world((100, 50 if "world" in differing else 100, 100)),
        "physics": physics_gap(replay(2), replay(1 if "physics" in differing else 2), replay(2)),
        "rendering": rendering("rendering" in differing),
    }
    engines = Engines(baseline="ue4", candidate=candidate)
    return Controls(simulator="standin", sides=engines, missing=[], **found | replaced)


def with_rising_kid():
    estimate = {"frames": 9, "low": 0, "high": 1, "floor": 0}
    routes = [RouteKid(id=str(n), type="left", value=n / 10, **estimate) for n in range(6)]
    model = FeatureModelInfo(name="a model", sha256="0", input=(9, 9), device="cpu")
    return controls(
        rendering=rendering(True, Kid(value=1, model=model, p=0.01, types=[], routes=routes, **estimate))
    )


def study(mean, verdict, sensors=("carla_camera",), harness="leaderboard", deltas=()):
    """A summary with this mean and verdict, and an interval of 4 DS either way."""
    summary = summarise(comparison([[50]] * 6, [[50 + delta] for delta in deltas or [0] * 6]))
    found = summary.main
    interval = found.difference.like.model_copy(update={"low": mean - 4, "high": mean + 4})
    contrast = found.model_copy(
        update={
            "difference": found.difference.model_copy(
                update={"mean": mean, "verdict": verdict, "like": interval}
            ),
            "facts": ByRole(baseline={"sensors": list(sensors)}),
            "harnesses": ByRole(baseline=harness, candidate="executor"),
        }
    )
    return summary.model_copy(update={"contrasts": [contrast]})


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
    found = explanation_of(controls(*differing), summary)
    stored = found.as_json()
    assert stored["suspects"] == suspects == [name for name in FACTORS if stored[name]["suspect"]]
    assert [name for name in FACTORS if stored[name]["differs"]] == differing
    assert words in conclusion(found.agents[0], found)


def test_a_control_that_did_not_run_is_not_ruled_out():
    found = explanation_of(controls("physics", rendering=NotRun(reason="blank")), study(-30, "different"))
    assert "did not measure rendering, so that is not ruled out" in conclusion(found.agents[0], found)


@pytest.mark.parametrize(
    ("candidate", "means", "suspects"),
    [("ue5", [0, -60], [[], ["rendering"]]), ("newer", [-50, 0], [[], []])],
)
@pytest.mark.parametrize("sensor", ["carla_camera", "carla_lidar"])
def test_each_agent_is_judged_by_its_own_gap_on_that_engine_and_its_own_sensors(
    candidate, means, suspects, sensor
):
    scores = {"a/ue4": 90, "a/ue5": 90, "a/newer": 40, "b/ue4": 80, "b/ue5": 20, "b/newer": 80}
    arms = [
        replace(arm(name, [[ds]] * 8), facts={"sensors": [sensor] * name.startswith("b")})
        for name, ds in scores.items()
    ]
    found = explanation_of(controls("rendering", candidate=candidate), summarise(of_arms(*arms)))
    assert [agent.gap.mean for agent in found.agents] == means
    assert [agent.suspects for agent in found.agents] == suspects
    assert "Agent a has no camera" in finding("rendering", found) and "Agent b" not in finding(
        "rendering", found
    )
    assert "gap" not in found.as_json(), "it would pass for the gap of every agent"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "damaged"),
        ("[1]", "damaged"),
        ('{"world": {"ran": true}}', "damaged"),
        ('{"format": 2}', "later release"),
    ],
)
def test_a_file_that_cannot_be_read_is_named(tmp_path, text, cause):
    (tmp_path / "explain.json").write_text(text)
    with pytest.raises(InputError, match=f"explain.json:? .*{cause}"):
        Controls.read(tmp_path / "explain.json")


@pytest.mark.parametrize(
    ("deltas", "words"),
    [
        ([0, -10, -20, -30, -40, -50], "is -1.00 (permutation p = 0.00"),
        ([0] * 6, "the same on every route"),
        ([0, -10, -20], "it takes 5 routes"),
    ],
)
def test_the_look_is_correlated_with_the_score_only_where_that_means_something(deltas, words):
    [agent] = explanation_of(with_rising_kid(), study(0, None, deltas=deltas)).agents
    assert words in correlation(agent) and "exploratory" in correlation(agent)


def test_the_report_has_the_kid_table_once_and_a_correlation_for_each_agent(tmp_path):
    falling, flat = [[90 - 10 * n] for n in range(6)], [[90]] * 6
    arms = of_arms(arm("a/ue4", flat), arm("a/ue5", flat), arm("b/ue4", flat), arm("b/ue5", falling))
    (tmp_path / "explain.json").write_text(with_rising_kid().model_dump_json())
    write_outputs(arms, summarise(arms), tmp_path)
    page = (tmp_path / "report.html").read_text()
    of_a, of_b = page.split("KID and the scores of agent")[1:]
    assert page.count("Route 5, left") == 1 and "the same on every route" in of_a
    assert "is -1.00" in of_b and "DS difference over KID" in of_b and "DS difference over KID" not in of_a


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
    assert harness_route("0", scored(100), official, scored(again)).outcome == outcome


def test_the_world_differs_beyond_rerun_noise_even_when_the_gaps_cancel():
    assert world((100, 70, 100), (70, 100, 70)).differs
    assert not world((100, 70, 100), (70, 70, 100)).differs


def replay(acceleration_mps2, ticks=80):
    times_s = [0.05 * (tick + 1) for tick in range(ticks)]
    samples = [(acceleration_mps2 * time_s**2 / 2, 0, 0, acceleration_mps2 * time_s) for time_s in times_s]
    return {"pull_away": samples, "braking": [], "steady_turn": []}


def test_physics_differs_beyond_the_gap_between_two_replays_on_one_engine():
    found = physics_gap(replay(2), replay(1), replay(2))
    assert (found.differs, found.speed_gap_mps, found.path_gap_m) == (True, 4, 8)
    assert found.manoeuvres[0].candidate.acceleration_mps2 == 1
    assert not physics_gap(replay(2), replay(1.9), replay(2.1)).differs


def test_a_contact_ends_the_comparison_and_is_not_taken_for_physics():
    found = physics_gap(replay(2), replay(2, ticks=30), replay(2))
    assert not found.differs and found.manoeuvres[0].cut_by_contact
    assert not physics_gap(replay(2), replay(2, ticks=3), replay(2)).ran
