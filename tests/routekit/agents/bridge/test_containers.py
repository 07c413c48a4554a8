"""A Python 3.8 agent with no CARLA client, behind the bridge in a container."""

import json
import subprocess

import pytest

from orchestrator.study.folder import StudyFolder
from routekit.episode.inputs import Inputs, json_lines
from tests.orchestrator.studies import scores
from tests.routekit.agents.bridge.lingo_study import run, seen, write_config
from tests.support import needs, orchestrator

IMAGE = "carla-orchestrator/ci-agent"
pytestmark = pytest.mark.docker


def succeeds(*command):
    return subprocess.run(command, capture_output=True).returncode == 0


@pytest.fixture(scope="module")
def in_process(tmp_path_factory):
    """The same agent beside each engine's client, with no bridge."""
    needs(succeeds("docker", "image", "inspect", IMAGE), "the image that .ci/agent-image makes")
    folder = tmp_path_factory.mktemp("in-process")
    return folder / "study", scores(run(folder, "study", None, runtime="docker"))


def test_an_agent_with_simlingos_habits_scores_as_it_does_in_process(in_process, tmp_path):
    direct, expected = in_process
    summary = run(tmp_path, "study", {"image": IMAGE}, runtime="docker", record=True)
    assert scores(summary) == expected and min(expected["0"]) > [10]
    assert summary["harnesses"] == {"baseline": "leaderboard", "candidate": "executor"}
    for engine in ("ue4", "ue5"):
        bridged, wanted = seen(tmp_path / "study", engine), seen(direct, engine)
        assert (bridged["python"], bridged["real_client"], wanted["real_client"]) == ([3, 8], False, True)
        assert (bridged["plan"], len(bridged["steps"])) == (wanted["plan"], len(wanted["steps"]))
        for (time_s, speed, info, _), (wanted_s, wanted_speed, wanted_info, _) in zip(
            bridged["steps"], wanted["steps"], strict=True
        ):
            assert (time_s, speed) == pytest.approx((wanted_s, wanted_speed))
            assert info == {name: pytest.approx(vector, abs=1e-5) for name, vector in wanted_info.items()}
        assert list(tmp_path.glob(f"study/episodes/{engine}/*/*/*/camera.frames"))
    identity = StudyFolder(tmp_path / "study").manifest().identity
    assert identity["ue4 agent_image"] == identity["ue5 agent_image"] != identity["ue5 client_image"]
    for attempt in tmp_path.glob("study/episodes/*/*/*/attempt-*"):
        assert {"file <agent>/lingo_planner.py", "package numpy"} <= set(Inputs.read(attempt).values)
        assert next(json_lines(attempt / "inputs.jsonl"))["native_reads"]


def test_compose_gives_the_agent_a_service_of_its_own(in_process, tmp_path):
    needs(succeeds("docker", "compose", "version"), "Docker Compose")
    write_config(tmp_path, {"image": IMAGE})
    (tmp_path / "compose.yaml").write_text(orchestrator("compose", cwd=tmp_path).stdout)
    (tmp_path / "studies").mkdir()
    compose = ["docker", "compose", "--project-name", f"test-{StudyFolder(tmp_path).label}"]
    try:
        up = subprocess.run([*compose, "up"], cwd=tmp_path, capture_output=True, text=True, timeout=300)
    finally:
        subprocess.run([*compose, "down", "--volumes", "--timeout", "1"], cwd=tmp_path, capture_output=True)
    study = tmp_path / "studies/compose"
    assert (study / "summary.json").exists(), up.stdout + up.stderr
    assert scores(json.loads((study / "summary.json").read_bytes())) == in_process[1]
    assert seen(study, "ue5")["python"] == [3, 8]
