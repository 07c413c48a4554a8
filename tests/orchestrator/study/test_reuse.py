"""`--reuse`: one real study takes from another, and the choice is then tried on altered copies of the first."""

import csv
import json
import shutil
import tarfile
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.console import Console

import orchestrator
from orchestrator.analysis.sizing import register, what_it_can_detect
from orchestrator.config.design import Assumptions, Design, StudyShape
from orchestrator.config.loading import load_config
from orchestrator.report.proposal import print_proposal
from orchestrator.results.episodes import Episode
from orchestrator.results.registration import EarlierResults, Registration, RouteSeed
from orchestrator.routes.configured import read_engine_routes
from orchestrator.routes.route_plan import plan_routes
from orchestrator.study import reused_attempts
from orchestrator.study.attempts import Attempts
from orchestrator.study.folder import StudyFolder
from orchestrator.study.identity import refuse_changes, settings_identity
from orchestrator.study.inputs import FoundInputs
from orchestrator.study.locks import LOCK, take_lock
from orchestrator.study.results import read_comparison
from orchestrator.study.reuse import TAKEN_BY_ANOTHER_ARM, NewStudy, choose
from orchestrator.study.source import DRIVEN_AHEAD, Source
from orchestrator.supervision.server_facts import standin_maps
from orchestrator.workflows.plan import plan_study
from orchestrator.workflows.protocol import say_what_it_can_detect
from orchestrator.workflows.reuse import open_sources
from orchestrator.workflows.runner import arms_of
from routekit.episode.inputs import Inputs
from routekit.errors import InputError
from routekit.files import file_hash
from tests.orchestrator.study.readers import reader, write
from tests.support import ROOT

FIRST = RouteSeed("0", 0, 0)
EPISODE = "episodes/ue4/route-0/seed-0"


def contents(folder):
    return {path: file_hash(path) for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    """`first` has one episode, whose first attempt broke. `study` has its agent, and one with other weights."""
    folder = tmp_path_factory.mktemp("reuse")
    step = "if self.ticks == 3: read_natively('late.pth')"
    rig = reader(folder, step=step, out="first", limits={"max_ticks": 20})
    write(folder, {"late.pth": "v1", "next/late.pth": "v2"})
    rig.script(faults=["segfault@25"])
    assert rig.run().returncode == 0
    shutil.copy(rig.save(), folder / "first.yaml")
    rig.before = contents(folder / "first")
    agent = rig.config.pop("agent")
    rig.config |= {"agents": {"new": {**agent, "workdir": "next"}, "old": agent}, "out": "study"}
    rig.config["design"] = {"budget_gpu_hours": 0.2}  # enough for one episode, and not for two
    rig.second = rig.run("--reuse", "first")
    assert rig.second.returncode == 0, rig.second.stderr
    return rig


def new_study(rig, config_file, folder):
    """As `run` finds it, with the probe of an agent that has not changed."""
    config = load_config(rig.folder / config_file)
    arms, stored = arms_of(config), Source(rig.folder / folder)
    routes = read_engine_routes(arms.values(), config.route_selection)
    maps = {"ue4": standin_maps(next(iter(arms.values())).engine, [routes[0].routes[0].town])}
    inputs = {name: FoundInputs(Inputs(), stored.agents[name].used) for name in arms}
    return NewStudy(stored.manifest, arms, inputs, plan_routes(routes, maps))


@pytest.fixture(scope="module")
def like_the_first(rig):
    return new_study(rig, "first.yaml", "first")


@pytest.fixture
def copy(rig, tmp_path):
    return shutil.copytree(rig.folder / "first", tmp_path / "copy")


def test_the_same_agent_takes_its_episode_with_the_attempt_that_broke(rig):
    assert rig.outcomes(arm="old") == ["missing", "scored"]
    assert len((rig.folder / "drives").read_text().splitlines()) == 2, "both for the first study"
    assert contents(rig.folder / "first") == rig.before
    rows = {row.arm: (row.reused, row.attempts) for row in orchestrator.load(rig.study).episodes}
    assert rows == {"new": (False, 1), "old": (True, 2)}
    summary = rig.summary()
    assert summary["reused"] == {"old": 1}
    assert [bool(arm["totals"]["slot_hours"]) for arm in summary["arms"]] == [True, False]
    assert "1 episode of old" in " ".join(rig.second.stdout.split())
    assert "1 episode of old" in (rig.study / "report.html").read_text()
    registration = Registration.read(rig.study)
    assert [each.scored for each in registration.earlier_data] == [{"old": (FIRST,)}]
    assert registration.looks[0].alpha == 0.05


def planned(rig, sources=("first",), seeds=1, **settings):
    reuse = [rig.folder / name for name in sources]
    config = load_config(rig.folder / "orchestrator.yaml", {"reuse": reuse, **settings})
    return plan_study(config, Design(), routes=20, seeds=seeds, reruns=0)


def test_plan_prices_only_the_episodes_that_are_left_to_drive(rig, capsys):
    proposal = planned(rig)
    given = proposal.designs[0]
    assert (given.episodes, given.reused, given.expected_episodes) == (39, 1, 39)
    assert given.gpu_hours == pytest.approx(6.5)
    assert proposal.stricter_test is None
    print_proposal(proposal, Console(width=200))
    assert "leave out the reused episodes" in capsys.readouterr().out


def test_plan_counts_an_episode_once_and_allows_for_the_stricter_test(rig):
    plain, both = planned(rig), planned(rig, ["first", "study"])
    assert both.designs[0].reused == 2
    assert "tests at 0.5%" in both.stricter_test
    assert both.designs[0].mde > plain.designs[0].mde


@pytest.mark.parametrize(
    "other",
    [
        {"limits": {"max_ticks": 21}},
        {"engine": "ue5"},
        {"engine": "0.9.16"},
        {"route_ids": ["1"]},
        {"sources": ["not-driven-yet"]},
    ],
    ids=str,
)
def test_plan_prices_in_full_what_cannot_be_reused(rig, other):
    given = planned(rig, **other).designs[0]
    assert (given.episodes, given.reused) == (40, 0)


def test_only_the_reused_episodes_within_a_design_are_free():
    def registered(*reused):
        design, routes = Design(budget_gpu_hours=0.2), {"0": ""}
        return register(design, Assumptions(), StudyShape(2, 1), routes, 1, 0, 3, reused=reused)

    assert registered(FIRST).route_pool == ("0",)
    with pytest.raises(InputError, match=r"\(2 episodes, .* exceeds budget_gpu_hours"):
        registered(RouteSeed("0", 1, 0), RouteSeed("0", 0, 1), RouteSeed("1", 0, 0))


def test_an_arms_sensors_come_from_an_episode_in_which_the_agent_listed_them(copy):
    """`explain` rules rendering out for an agent without a camera, and one that crashed lists no sensors."""
    study, later = StudyFolder(copy), RouteSeed("0", 1, 0)
    study.save(study.manifest().model_copy(update={"route_seeds": [FIRST, later]}))
    shutil.copytree(copy / EPISODE, study.attempts.folder(Episode("ue4", *later)))
    for route_seed, sensors in ((FIRST, []), (later, ["carla_camera"])):
        folder, result = study.attempts.history(Episode("ue4", *route_seed)).scored
        replace(result, sensors=sensors).write(folder)
    assert read_comparison(study).arms[0].facts["sensors"] == ["carla_camera"]


def test_every_table_marks_the_reused_route(rig):
    assert [row["reused"] for row in rig.summary()["routes"]] == [["old"]]
    with (rig.study / "table.csv").open() as table:
        assert [row["reused"] for row in csv.DictReader(table)] == ["old"]
    for text in (rig.second.stdout, (rig.study / "table.md").read_text()):
        assert text.count("^") == 2, "the route's mark and the legend's"
    assert (rig.study / "report.html").read_text().count("reused: old") == 1


def test_what_was_driven_ahead_stays_whether_it_ended_or_was_cut_off(rig, tmp_path):
    """The study is made to have stopped before route 0. Its arm `old` had reused that, and `new` drove it."""
    stopped = StudyFolder(shutil.copytree(rig.study, tmp_path / "stopped"))
    stopped.save(stopped.manifest().model_copy(update={"route_seeds": [RouteSeed("1", 0, 0)]}))
    study = new_study(rig, "orchestrator.yaml", "study")
    for _ in ("ended", "cut off"):
        choice = choose(study, [Source(stopped.folder)], [FIRST])
        assert [episode.arm for episode in choice.histories] == ["old"]
        assert choice.offers[0].left == {DRIVEN_AHEAD: 1}
        assert choice.earlier_data(["1"])[0].routes_left_out == 0
        (stopped.folder / "episodes/new/route-0/seed-0/attempt-1/result.json").unlink(missing_ok=True)


def test_routes_left_out_are_warned_of_before_any_drive(rig, caplog):
    choice = choose(new_study(rig, "orchestrator.yaml", "study"), [Source(rig.study)], [FIRST])
    registration = replace(Registration.read(rig.study), earlier_data=choice.earlier_data(["1"]))
    say_what_it_can_detect(StudyFolder(rig.study).manifest(), registration)
    assert f"leaves out 1 route of {rig.study}" in caplog.text


def test_a_resume_with_more_routes_points_to_reuse(rig):
    before = StudyFolder(rig.study).manifest().identity
    with pytest.raises(InputError, match=f"With --reuse {rig.study}"):
        refuse_changes(rig.study, before, {**before, "routes": ["0", "1"]}, whole=True)


def test_a_winners_luck_carries_over_from_study_to_study(rig, tmp_path):
    source = shutil.copytree(rig.study, tmp_path / "later")
    replace(Registration.read(source), earlier_results=EarlierResults(agents=3)).write(source)
    study = new_study(rig, "orchestrator.yaml", "study")
    assert choose(study, [Source(source)], [FIRST]).earlier_results == EarlierResults(1, agents=3)
    one = replace(study, inputs={**study.inputs, "new": FoundInputs(Inputs(), Inputs())})
    assert choose(one, [Source(source)], [FIRST]).earlier_results == EarlierResults(0, agents=4)


def test_weights_that_are_first_read_in_a_drive_are_named_when_they_differ(rig):
    [line] = (line for line in rig.second.stderr.splitlines() if line.startswith("new takes nothing"))
    assert f"the file {rig.folder / 'next/late.pth'}: was" in line


def test_a_file_that_lies_only_where_the_agent_was_is_a_change(rig, like_the_first, tmp_path):
    arm = like_the_first.arms["ue4"]
    moved = replace(arm, agent=arm.agent.model_copy(update={"workdir": tmp_path}))
    found = Source(rig.folder / "first").agents["ue4"].changes(moved, like_the_first.inputs["ue4"])
    assert f"the file {rig.folder / 'late.pth'}" in [change.subject for change in found]


def test_an_input_that_was_not_probed_is_not_taken_to_be_the_same(rig, like_the_first):
    probed = like_the_first.inputs["ue4"].probed.without({"file <workdir>/late.pth"})
    study = replace(like_the_first, inputs={"ue4": FoundInputs(Inputs(), probed)})
    [offer] = choose(study, [Source(rig.folder / "first")], [FIRST]).offers
    assert not offer.scored and "late.pth: cannot be checked" in offer.why_not


def test_the_study_is_whole_without_its_source_and_holds_later_drives_to_the_same_agent(rig, tmp_path):
    study = StudyFolder(shutil.copytree(rig.study, tmp_path / "moved"))
    rescored = orchestrator.rescore(study.folder, "leaderboard-2.1")
    assert rescored.summary.reused == {"old": 1} and rescored.summary.scored_episodes == 2
    assert not [path for path in study.folder.rglob("*") if path.is_symlink()]
    config = load_config(rig.save(), {"reuse": rig.folder / "first"})
    assert open_sources(config, study, study.manifest()) == []
    assert "file <workdir>/late.pth" in Source(study.folder).agents["old"].used.values


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.data())
def test_no_entry_of_the_identity_can_differ(rig, like_the_first, data):
    identity = like_the_first.manifest.identity
    key = data.draw(st.sampled_from(sorted({*identity, "a later setting"} - {"engines", "agents", "routes"})))
    manifest = like_the_first.manifest.model_copy(update={"identity": {**identity, key: "other"}})
    choice = choose(replace(like_the_first, manifest=manifest), [Source(rig.folder / "first")], [FIRST])
    [offer] = choice.offers
    assert not choice.histories and (offer.why_not or offer.left)


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ({"limits": {"max_ticks": 20, "stall_s": 30}}, "limits.stall_s: was not set, is now 30"),
        ({"limits": {"max_ticks": 21}}, "limits.max_ticks: was 20, is now 21"),
        ({"rules": "leaderboard-2.1"}, "rules: was leaderboard-2.0, is now leaderboard-2.1"),
    ],
)
def test_other_rules_or_limits_take_nothing_and_are_named(rig, like_the_first, setting, named):
    arms = arms_of(load_config(rig.folder / "first.yaml", setting))
    identity = {**like_the_first.manifest.identity, **settings_identity(list(arms.values()))}
    manifest = like_the_first.manifest.model_copy(update={"identity": identity})
    choice = choose(replace(like_the_first, manifest=manifest), [Source(rig.folder / "first")], [FIRST])
    assert not choice.histories and named in choice.offers[0].why_not


def test_a_drive_is_neither_its_own_rerun_nor_taken_twice_through_a_copy(rig, like_the_first, copy):
    (copy / EPISODE / "attempt-2").rename(copy / "elsewhere")
    sources = [Source(copy), Source(rig.study), Source(rig.folder / "first")]
    choice = choose(like_the_first, sources, [FIRST, RouteSeed("0", 0, 1)])
    [(episode, history)] = choice.histories.items()
    assert episode == Episode("ue4", *FIRST)
    assert [(one.stored.study, one.scored) for one in history] == [(copy, False), (rig.study, True)]


def test_twin_arms_never_share_a_drive(rig, copy):
    study = new_study(rig, "orchestrator.yaml", "study")
    twins = replace(
        study,
        arms=dict.fromkeys(study.arms, study.arms["old"]),
        inputs=dict.fromkeys(study.arms, study.inputs["old"]),
    )
    choice = choose(twins, [Source(copy), Source(rig.study)], [FIRST])
    assert [episode.arm for episode in choice.histories] == ["new"]
    assert choice.offers[1].why_not == TAKEN_BY_ANOTHER_ARM


def test_two_studies_that_share_a_drive_cannot_be_compared_on_it(rig):
    compared = orchestrator.compare(rig.folder / "first", rig.study).summary
    assert [arm.name for arm in compared.arms] == ["first", "study/new"]
    assert any("study/old" in note for note in compared.notes)
    with pytest.raises(InputError, match="the same drives"):
        orchestrator.compare(rig.folder / "first/results/ue4", rig.study / "results/old")


def test_a_contrast_that_could_be_seen_or_an_agent_that_could_be_picked_is_counted(rig):
    study = new_study(rig, "orchestrator.yaml", "study")
    changed = replace(study, inputs={**study.inputs, "new": study.inputs["old"]})
    assert choose(changed, [Source(rig.folder / "first")], [FIRST]).earlier_results == EarlierResults()
    unprobed = replace(study, inputs={**study.inputs, "new": FoundInputs(Inputs(), Inputs())})
    assert choose(unprobed, [Source(rig.study)], [FIRST]).earlier_results == EarlierResults(0, agents=2)
    choice = choose(study, [Source(rig.study)], [FIRST])
    assert len(choice.histories) == 2 and choice.earlier_results == EarlierResults(analyses=1, agents=1)
    assert choice.earlier_data(["1"])[0].routes_left_out == 1


@pytest.mark.parametrize(
    ("earlier", "alpha"),
    [((0, 2), 0.05), ((0, 4), 0.025), ((1, 1), 0.005), ((2, 1), 0.0025), ((1, 3), 0.0025)],
)
def test_earlier_results_make_the_test_stricter_and_a_sequential_study_larger(earlier, alpha):
    def registered(seen, **design):
        routes = dict.fromkeys(map(str, range(200)), "")
        return register(Design(**design), Assumptions(), StudyShape(2, 1), routes, 1, 0, 3, None, seen)

    fixed = registered(EarlierResults(*earlier))
    assert fixed.looks[0].alpha == pytest.approx(alpha)
    assert (f"tests at {100 * alpha:g}%" in what_it_can_detect(fixed)) == (alpha < 0.05)
    plain, strict = (
        registered(seen, stopping="sequential", target_ds=10).looks
        for seen in (None, EarlierResults(*earlier))
    )
    assert strict[-1].alpha < alpha and (strict[-1].routes > plain[-1].routes) == (alpha < 0.05)


@pytest.mark.parametrize("name", ["trace.gz", "result.json", "episode.json"])
def test_a_damaged_episode_is_left_and_named(like_the_first, copy, name):
    file = copy / EPISODE / "attempt-2" / name
    file.write_bytes(file.read_bytes()[:-9])
    choice = choose(like_the_first, [Source(copy)], [FIRST])
    assert not choice.histories and "damaged" in next(iter(choice.offers[0].left))


def test_the_drive_of_a_killed_source_comes_along_as_interrupted(like_the_first, copy, tmp_path):
    attempts, episode = Attempts(copy), Episode("ue4", *FIRST)
    running = attempts.new_running_folder()
    (copy / EPISODE / "attempt-2").rename(running)
    write(copy, {"claims/ue4+route-0+seed-0.json": json.dumps([episode, running.name])})
    history = choose(like_the_first, [Source(copy)], [FIRST]).histories[episode]
    new = Attempts(tmp_path / "new")
    reused_attempts.accept(new, reused_attempts.gather(new, {episode: [one.stored for one in history]}))
    (_, broken), (folder, interrupted) = new.history(episode).attempts
    assert (broken.outcome, interrupted, (folder / "trace.gz").exists()) == ("missing", None, True)


def test_a_copy_that_was_killed_half_way_is_finished_in_order(copy):
    (copy / "incoming/ue4/route-0/seed-0").mkdir(parents=True)
    (copy / EPISODE / "attempt-2").rename(copy / "incoming/ue4/route-0/seed-0/attempt-2")
    reused_attempts.file_incoming(copy)
    history = Attempts(copy).history(Episode("ue4", *FIRST))
    assert [result.outcome for _, result in history.attempts] == ["missing", "scored"]
    assert not (copy / "incoming").exists()


def test_sources_that_cannot_serve_are_refused(rig, copy, tmp_path):
    def refusal(source, earlier=None, **options):
        with pytest.raises(InputError) as error:
            config = load_config(rig.save(), {"reuse": [source], **options})
            open_sources(config, StudyFolder(rig.study), earlier)
        return str(error.value)

    assert "cannot reuse itself" in refusal(rig.study)
    assert "not a study" in refusal(tmp_path / "nowhere")
    assert "was registered without" in refusal(copy, StudyFolder(rig.study).manifest())
    assert "count twice" in refusal(copy, design={"calibration": tmp_path})
    with tarfile.open(ROOT / "tests/orchestrator/format-1.tar.xz") as archive:
        archive.extractall(tmp_path / "old", filter="data")
    assert "driven by carla-orchestrator 0.1.0" in refusal(tmp_path / "old/finished")
    with take_lock(copy / LOCK):
        assert "still running" in refusal(copy)
    (copy / "study.json").write_text("{")
    assert "damaged" in refusal(copy)
