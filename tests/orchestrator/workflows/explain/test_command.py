"""`orchestrator explain` on the stand-in, with planted causes. benchmarks/planted_causes.py has them at full size."""

import json
import shutil
import tarfile

import pytest

from orchestrator.analysis.attribution import explanation_of
from orchestrator.config.engines import PROFILE_FOLDER
from orchestrator.results.explanation import FACTORS, Controls
from orchestrator.workflows.publish import load
from tests.support import ROOT, checkout_variables, checkouts_section, orchestrator

AGENT = ROOT / "examples" / "camera_agent.py"
NO_TIMM = "raise ImportError('No module named timm')"


def study(folder, look="0.9.15", physics="0.9.15", more=(), env=None, **settings):
    """One short route, with a bend and no junction."""
    engines = {"ue5": {"server_args": ["--look", look, "--physics", physics, *more]}}
    (folder / "traits.yaml").write_text(
        "version: 0.10.0\n" + "traits: {steering_exponent: 1}" * (physics == "0.9.15")
    )
    engines["ue5"] |= {"profile": "traits.yaml"} | settings.pop("ue5", {})
    config = {"agent": "reference", "route_ids": ["4"], "seeds": 1, "reruns": 0, "engines": engines}
    (folder / "study.yaml").write_text(json.dumps(config | settings))
    done = orchestrator("run", "--config", "study.yaml", "--out", "étude 1", "--json", cwd=folder, env=env)
    assert done.returncode == 0, done.stderr
    return folder / "étude 1", json.loads(done.stdout)


def explain(folder, *options):
    """As without the `kid` extra, whether it is installed or not."""
    (folder.parent / "hidden").mkdir(exist_ok=True)
    (folder.parent / "hidden" / "timm.py").write_text(NO_TIMM)
    return orchestrator("explain", folder, *options, env={"PYTHONPATH": str(folder.parent / "hidden")})


def findings(folder, *options, status=0):
    done = explain(folder, "--json", *options)
    assert done.returncode == status, done.stderr
    found = json.loads(done.stdout)
    return found, [name for name in FACTORS if found[name]["differs"] is True]


def test_a_harmless_look_differs_but_is_not_blamed_and_the_agent_is_not_needed(tmp_path):
    agent = shutil.copy(AGENT, tmp_path)
    folder, summary = study(tmp_path, look="dusk", agent=str(agent), route_ids=["0", "4"])
    assert [(row["baseline"]["mean"], row["delta"]) for row in summary["routes"]] == [(100, 0), (100, 0)]
    (tmp_path / AGENT.name).unlink()
    folder = folder.rename(tmp_path / "moved")

    found, differing = findings(folder)
    assert (differing, found["suspects"], found["rendering"]["suspect"]) == (["rendering"], [], False)
    assert not found["harness"]["ran"] and "LEADERBOARD_ROOT" in found["harness"]["reason"]
    assert found["rendering"]["kid"] is None and "carla-orchestrator[kid]" in found["rendering"]["kid_reason"]

    attempts = sorted(folder.glob("episodes/**/attempt-*"))
    assert "nothing is blamed" in " ".join(explain(folder).stdout.split())
    assert sorted(folder.glob("episodes/**/attempt-*")) == attempts

    assert json.loads(orchestrator("report", folder, "--json").stdout) == summary
    page = (folder / "report.html").read_text()
    assert "Rendering: differs" in page and "Steady turn: speed" in page and 'alt="ue5 on route' in page


def test_the_sandy_look_takes_the_example_agent_off_its_lane(tmp_path):
    _, summary = study(tmp_path, "0.10.0", agent=str(AGENT), traffic="none", limits={"max_ticks": 320})
    row = summary["routes"][0]
    assert row["baseline"]["mean"] == 100 and row["candidate"]["mean"] < 60


def test_other_physics_shows_in_the_replay_and_the_world_but_not_in_the_pictures(tmp_path):
    found, differing = findings(study(tmp_path, physics="0.10.0")[0])
    assert differing == ["world", "physics"] and found["rendering"]["pixels"]["gap"] == 0
    pull_away, braking, _ = found["physics"]["manoeuvres"]
    assert pull_away["candidate"]["acceleration_mps2"] < 0.7 * pull_away["baseline"]["acceleration_mps2"]
    assert 4 < braking["baseline"]["deceleration_mps2"] < 5  # half of the brake's 8 m/s², and drag


def test_with_nothing_planted_nothing_differs_and_the_studys_checkouts_are_found_again(tmp_path):
    folder, _ = study(tmp_path, env=checkout_variables())
    found, differing = findings(folder)
    assert differing == [] and all(found[name]["ran"] for name in FACTORS)


def test_any_engine_is_held_against_the_first_and_the_evaluator_runs_where_it_can(tmp_path):
    engines = {"twin": {"profile": "0.10.0"}}
    checkouts = checkouts_section()
    settings = {"engine": ["ue5", "twin", "ue4"], "engines": engines, "checkouts": checkouts}
    folder, _ = study(tmp_path, rendering=False, traffic="none", harness="executor", **settings)
    for name in ("ue5", "unknown"):
        done = explain(folder, "--engine", name)
        assert done.returncode == 2 and "choose from twin, ue4" in done.stderr

    twin, differing = findings(folder)
    assert (twin["sides"], differing) == ({"baseline": "ue5", "candidate": "twin"}, [])
    assert "an engine that the leaderboard runs on" in twin["harness"]["reason"]
    ue4, differing = findings(folder, "--engine", "UE4")
    assert (ue4["harness"]["engine"], differing) == ("ue4", ["world", "physics"])
    assert len(list(folder.glob("episodes/controls/ue5-*/*/*/attempt-*"))) == 4, "the baseline's serve both"
    assert [json.loads((folder / name).read_text()) for name in ("explain.json", "explain-ue4.json")] == [
        twin,
        ue4,
    ]
    page = (folder / "report.html").read_text()
    assert "between ue5 and twin" in page and "between ue5 and ue4" in page


def test_the_file_of_0_1_0_is_written_again_with_the_same_keys_and_figures(tmp_path):
    with tarfile.open(ROOT / "tests/orchestrator/format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    path = tmp_path / "finished/explain.json"
    before, now = (
        json.loads(path.read_text()),
        explanation_of(Controls.read(path), load(path.parent).summary).as_json(),
    )
    assert now.pop("agents")[0]["gap"] == now["gap"]
    assert now == {**before, "gap": pytest.approx(before["gap"]), "stall_s": None}


def test_blank_frames_give_no_finding_and_say_why_while_the_other_controls_run(tmp_path):
    faults = ["--fault", "black-frames", "--fault", "weak-steering"]
    found, differing = findings(study(tmp_path, more=faults, attempts=1)[0], status=1)
    assert not found["rendering"]["ran"] and "frames are blank" in found["rendering"]["reason"]
    assert "physics" in differing and "rendering" not in differing
    assert [row["differs"] for row in found["physics"]["manoeuvres"]] == [False, False, True]


def test_a_changed_engine_or_an_unfinished_study_is_refused_before_any_control(tmp_path):
    profile = tmp_path / "ue5.yaml"
    shutil.copy(PROFILE_FOLDER / "0.10.0.yaml", profile)
    folder, _ = study(tmp_path, ue5={"profile": str(profile)}, traffic="none")
    profile.write_text(profile.read_text().replace("ego: vehicle.lincoln.mkz", "ego: vehicle.mini.cooper"))
    done = explain(folder)
    assert done.returncode == 2 and "engines have changed" in done.stderr and "ue5 vehicles" in done.stderr

    shutil.rmtree(folder / "episodes" / "ue5")
    done = explain(folder)
    assert done.returncode == 2 and "is unfinished" in done.stderr
    assert not (folder / "episodes" / "controls").exists()


@pytest.mark.parametrize(("engine", "cause"), [(None, "not a study"), ("ue4", "--engine both")])
def test_only_a_study_of_both_engines_can_be_explained(tmp_path, engine, cause):
    done = explain(study(tmp_path, engine=engine, traffic="none")[0] if engine else tmp_path / "nothing")
    assert done.returncode == 2 and cause in done.stderr
