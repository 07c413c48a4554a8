"""The split of a gap into rendering and world, its sham control, and their words, on chosen scores."""

import json
import random
from dataclasses import replace

import pytest

from orchestrator.analysis import cross
from orchestrator.analysis.attribution import explanation_of
from orchestrator.analysis.looks import DecisionRule
from orchestrator.analysis.sham import sham_scores
from orchestrator.analysis.summary import summarise
from orchestrator.config.resolving import resolve_arms
from orchestrator.config.schema import Config
from orchestrator.config.yaml_file import validate
from orchestrator.report.cross import remarks, sentence, sham_warning
from orchestrator.report.explanation import conclusion
from orchestrator.report.outputs import write_outputs
from orchestrator.results.cross import NoSplit, Sham, ShamPictures, ShamRoute, Split
from orchestrator.results.explanation import read_crosses
from orchestrator.workflows.explain.cross_plan import plan_cross
from tests.orchestrator.made_up import arm, of_arms, with_retries
from tests.orchestrator.workflows.explain.test_findings import controls, study

NAMES = ("ue4", "ue4-drawn-by-ue5", "ue5-drawn-by-ue4", "ue5")
RULE = DecisionRule()


def four(*scores, routes=12):
    """Each arm is its scores by route and seed, or one score for all."""
    by_route = [each if isinstance(each, list) else [[each]] * routes for each in scores]
    return of_arms(*map(arm, NAMES, by_route))


def parts(crossed, rule=RULE):
    return cross.parts(cross.FourArms(*crossed.arms), crossed.routes, rule)


def sham(*routes):
    return sham_scores(
        [
            ShamRoute(engine="ue4", id="0", plain=plain, rerun=rerun, sham=sham)
            for plain, rerun, sham in routes
        ]
    )


def explained(crossed, scores=((90, 90, 90),), pictures=()):
    """The study of the two plain arms, its summary and its explanation."""
    arms, found = cross.FourArms(*crossed.arms), sham(*scores)
    rows = cross.route_scores(arms, crossed.routes)
    split = Split(
        **dict(parts(crossed)),
        sham=Sham(moves=found.outcome == "moves" or bool(pictures), scores=found, pictures=list(pictures)),
        arms=cross.arm_scores(rows),
        types=cross.parts_by_type(arms, crossed.routes, RULE),
        routes=rows,
        **{
            "steering": None,
            "frames": [],
            "lost": ["<b>wheels</b>"],
            "missing": [],
            "flags": [],
            "retried": 0,
        },
    )
    plain = replace(crossed, arms=[arms.baseline, arms.candidate])
    summary = summarise(plain)
    return plain, summary, explanation_of(controls(), summary, {"agent": split})


def test_each_part_is_averaged_over_the_other():
    found = parts(four(90, 50, 80, 20))
    assert [part.mean for _, part in found] == [-70, -50, -20, -20]
    assert {part.verdict for _, part in found} == {"different"}


@pytest.mark.parametrize("seed", range(8))
def test_the_parts_add_up_whatever_is_missing_and_swapping_the_engines_flips_them(seed):
    rng = random.Random(seed)
    scores = [
        [[None if rng.random() < 0.1 else rng.uniform(0, 100) for _ in range(3)] for _ in range(7)]
        for _ in NAMES
    ]
    found, swapped = parts(four(*scores)), parts(four(*reversed(scores)))
    assert found.rendering.mean + found.world.mean == pytest.approx(found.total.mean)
    assert (swapped.rendering.low, swapped.world.low) == pytest.approx(
        (-found.rendering.high, -found.world.high)
    )
    assert swapped.interaction.mean == pytest.approx(found.interaction.mean)


def test_the_total_is_the_studys_own_difference_under_both_claims():
    rng = random.Random(0)
    crossed = four(*([[rng.uniform(0, 100) for _ in range(2)] for _ in range(10)] for _ in NAMES))
    own, total = explained(crossed)[1].difference, parts(crossed).total
    for claim in ("like", "these"):
        assert dict(total.interval(claim)) == pytest.approx(dict(own.interval(claim)))


def test_routes_at_one_site_are_not_independent_evidence():
    crossed = four(90, 50, 90, 50)
    shared = replace(
        crossed, routes=[replace(route, site=str(int(route.id) % 2)) for route in crossed.routes]
    )
    assert parts(crossed).rendering.shown
    assert (parts(shared).rendering.sites, parts(shared).rendering.shown) == (2, False)


def test_a_retry_in_a_crossed_arm_cannot_hide_a_stalled_drive():
    clean = four(90, 90, 90, 50)
    retried = parts(with_retries(clean, NAMES[2], range(12), broken_ds=50)).rendering
    assert parts(clean).rendering.verdict == "different"
    assert (retried.mean, retried.mean_with_broken_drives, retried.verdict) == (-20, 0, "inconclusive")


def test_a_missing_crossed_episode_is_left_out_of_all_four_arms_and_the_page_says_that_the_gaps_differ():
    _, _, found = explained(four(90, [[None], *[[50]] * 11], 90, [[0], *[[50]] * 11]))
    [agent] = found.agents
    assert (agent.cross.total.routes, agent.cross.total.mean) == (11, -40)
    assert any("The study's own gap is -44.2" in remark for remark in remarks(agent, agent.cross, found))
    assert parts(four(90, None, 90, 50)) is None


def test_each_route_type_has_its_own_parts_at_a_shared_error_rate():
    crossed = four(90, *[[[90]] * 10 + [[30]] * 10, 90, [[90]] * 10 + [[30]] * 10], routes=20)
    routes = [replace(route, type="left" if int(route.id) < 10 else "right") for route in crossed.routes]
    left, right = cross.parts_by_type(cross.FourArms(*crossed.arms), routes, RULE)
    assert (left.rendering.shown, right.rendering.verdict, right.rendering.mean) == (False, "different", -60)
    assert right.rendering.level == 0.975


@pytest.mark.parametrize(("engine", "linear", "curve"), [("ue5", 85, -25), ("ue4", 70, -20)])
def test_the_steering_curve_is_the_part_of_the_worlds_effect_that_linear_steering_removes(
    engine, linear, curve
):
    crossed = four(90, 0, 60, 0)
    found = cross.steering_share(
        cross.FourArms(*crossed.arms), arm(engine, [[linear]] * 12), crossed.routes, RULE
    )
    assert (found.engine, found.world.mean, found.curve.mean) == (engine, -30, curve)


@pytest.mark.parametrize(
    ("routes", "outcome", "p"),
    [
        ([(90, 90, 90)] * 4, "same", 1),
        ([(90, 90, 60), (50, 50, 80), (70, 70, 75)], "moves", 1 / 27),  # the signs cancel
        ([(90, 90, 60), (90, 90, 90)], "unclear", 1 / 3),
        ([(90, 90, 30), (90, 30, 90), (30, 90, 90)], "same", 19 / 27),
        ([(90, 90, 90.1)] * 5, "same", 1 / 243),
    ],
)
def test_the_sham_moves_the_score_only_beyond_what_reruns_do(routes, outcome, p):
    assert (sham(*routes).outcome, sham(*routes).p) == (outcome, pytest.approx(p))


@pytest.mark.parametrize(
    ("settings", "linear"),
    [
        ({}, "ue5-drawn-by-ue4+linear-steering"),
        ({"engine": ["ue5", "ue4"]}, "ue5+linear-steering"),
        ({"engines": {"ue5": {"linear_steering": True}}}, None),
        ({"engine": ["ue4", "0.9.16"]}, None),
        ({"agents": {"agent": {"file": "noisy"}}}, None),
    ],
)
def test_the_plan_repeats_the_studys_seeds_uses_its_reruns_and_adds_a_steering_arm_for_a_curve(
    tmp_path, settings, linear
):
    config = validate(Config, {"agents": {"agent": {"file": __file__}}, **settings}, "a test", tmp_path)
    arms = list(resolve_arms(config).values())
    plain = of_arms(*(arm(each.name, [[90, 80]] * 7, reruns=[[90]]) for each in arms))
    plan = plan_cross(arms, plain.arms, plain.routes[:6])
    assert (plan.linear and plan.linear.name.rpartition("/")[2]) == linear
    assert [each[1:4] for each in plan.episodes_of(plan.other_world)] == [
        (str(route), seed, 0) for route in range(6) for seed in range(2)
    ]
    assert len(plan.added) == 12 * (3 if linear else 2) + 10 + 8
    assert all(episode.arm.startswith("controls/cross/") for episode in plan.added)


def test_a_harmless_look_is_not_blamed():
    _, _, found = explained(four(90, 89, 60, 60))
    assert sentence(found.agents[0], found) == (
        "The agent scores 30.0 DS lower on ue5 than on ue4: rendering accounts for -0.5 (not established), "
        "and the simulated world for -29.5."
    )
    assert sham_warning(found.agents[0].cross) == ""


@pytest.mark.parametrize(
    "moved",
    [
        {"scores": [(90, 90, 60)] * 4},
        {"pictures": [ShamPictures(engine="ue5", pairs=4, gap=9, floor=0, moves=True, sample=None)]},
    ],
)
def test_the_report_gives_the_split_as_the_cause_and_warns_first_if_the_sham_moved(tmp_path, moved):
    plain, summary, found = explained(four(90, 50, 80, 20), **moved)
    (tmp_path / "explain.json").write_text(json.dumps(found.as_json()))
    assert read_crosses(tmp_path / "explain.json") == {"agent": found.agents[0].cross}
    write_outputs(plain, summary, tmp_path)
    page = (tmp_path / "report.html").read_text()
    order = [
        "ue5 scores 70.0",
        "The mirror itself is a cause",
        "rendering accounts for -50.0",
        'class="effects parts"',
    ]
    assert sorted(order, key=page.index) == order
    assert "<b>wheels" not in page and "&lt;b&gt;wheels" in page


def test_several_suspects_point_to_the_crossed_arms():
    for crosses in (None, {"agent": NoSplit(reason="has no score", missing=[])}):
        found = explanation_of(controls("world", "physics", "rendering"), study(-20, "different"), crosses)
        assert "`orchestrator explain --cross`" in conclusion(found.agents[0], found)
