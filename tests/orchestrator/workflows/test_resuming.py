from pathlib import Path

from orchestrator.config.loading import load_config
from orchestrator.workflows.resuming import config_of_run
from routekit.episode.file import EpisodeFile
from tests import gridley
from tests.orchestrator.rig import Rig


def test_out_alone_resumes_with_the_stored_config_until_the_default_file_is_edited(tmp_path, monkeypatch):
    rig = Rig(tmp_path, limits={"blocked_s": 50, "max_ticks": 8})
    assert rig.run("--traffic", "seeded", "--set", "agent.env.MODE=fast").returncode == 0
    grown = rig.run("--out", "study", "--seeds", "2")
    assert grown.returncode == 0 and "Using the config that" in grown.stderr, grown.stderr
    assert [rig.outcomes(seed) for seed in (0, 1)] == [["scored"]] * 2

    monkeypatch.chdir(tmp_path)
    stored, _ = config_of_run(None, {"out": "study"})
    assert (stored.seeds, stored.traffic, stored.agents["puppet"].env["MODE"]) == (2, "seeded", "fast")
    afresh = {"out": "study", "engine": "ue5"}
    assert config_of_run(None, afresh)[0] == load_config(None, afresh)
    rig.config["attempts"] = 7
    rig.save()
    assert config_of_run(None, {"out": "study"})[0].attempts == 7
    monkeypatch.chdir(tmp_path / "scratch")
    assert config_of_run(None, {"out": rig.study})[0] == stored

    monkeypatch.chdir(rig.study)  # where the report's commands are run
    assert config_of_run(None, {"out": "."})[0] == stored
    larger, _ = config_of_run(Path(), {"seeds": 5, "out": "../larger"})
    assert larger.out.resolve() == tmp_path / "larger"
    assert larger == stored.model_copy(update={"seeds": 5, "out": larger.out})
    assert config_of_run(Path(), {})[0].out is None  # so that the study is not resumed by mistake


def test_a_flawed_route_is_driven_at_the_users_word_which_the_study_keeps(tmp_path):
    rig = Rig(tmp_path, routes="routes.xml", limits={"max_ticks": 8})
    detour = gridley.route([(100, gridley.EAST_Y), (110, gridley.WEST_Y)])
    gridley.route_file(tmp_path / "routes.xml", detour)
    assert rig.run("--allow-flaws").returncode == 0
    episode = EpisodeFile.read(rig.attempts()[0])
    assert episode.dense_route == gridley.planner().plan(detour.keypoints)
    assert rig.outcomes() == ["scored"] and "a flaw" in (rig.study / "report.html").read_text()
    assert config_of_run(None, {"out": rig.study})[0].allow_flaws
