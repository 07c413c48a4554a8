"""The real Traffic Manager and the unmodified evaluator run on the stand-in."""

import itertools
import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support import PRIVATE_NETWORK, ROOT, checkout, client_python, standin

pytestmark = pytest.mark.skipif(not PRIVATE_NETWORK, reason="the Traffic Manager binds every interface")

# Along Gridley's avenue, left at its lights, and round the bend.
ROUTE = """<routes><route id="0" town="Gridley"><scenarios/><waypoints>
<position x="230" y="181.75" z="0"/><position x="240" y="38.25" z="0"/></waypoints></route></routes>"""
# Runs a script that would otherwise hang whenever its Traffic Manager loses a wake-up.
WATCHED = """import runpy, sys
from routekit.world.wake_ups import repeat_lost_wake_ups
repeat_lost_wake_ups()
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")"""


def run_client(command, home, timeout_s, **environment):
    python, *script = command
    env = {**os.environ, "HOME": str(home), "PYTHONDONTWRITEBYTECODE": "1", "PYTHONPATH": str(ROOT)}
    return subprocess.check_output(
        [python, "-c", WATCHED, *script], cwd=home, env={**env, **environment}, text=True, timeout=timeout_s
    )


@pytest.mark.parametrize(
    ("client", "profile"), [*itertools.product(("0.9.15", "0.10.0"), repeat=2), ("0.9.16", "0.9.16")]
)
def test_traffic_obeys_lights_and_repeats_bit_for_bit_on_a_reused_server(client, profile, tmp_path):
    with standin(f"--profile={profile}") as port:
        command = [client_python(client), Path(__file__).with_name("traffic_episode.py"), str(port)]
        fresh, reused = (json.loads(run_client(command, tmp_path, 120).splitlines()[-1]) for _ in range(2))
    assert fresh == reused
    assert fresh["driven_m"] > 800
    assert fresh["waits_at_red"] > 100
    assert fresh["collisions"] == 0


def test_the_official_evaluator_drives_its_own_agent_through_gridley(tmp_path):
    leaderboard, runner = checkout("leaderboard"), checkout("scenario_runner")
    search_path = os.pathsep.join(
        map(str, (ROOT, leaderboard, runner, checkout("carla") / "PythonAPI/carla"))
    )
    (tmp_path / "route.xml").write_text(ROUTE)
    with standin() as port:
        command = [client_python("0.9.15"), leaderboard / "leaderboard/leaderboard_evaluator.py"]
        command += [
            f"--port={port}",
            f"--traffic-manager-port={port + 2}",
            "--routes=route.xml",
            "--timeout=60",
        ]
        command += [f"--agent={leaderboard}/leaderboard/autoagents/npc_agent.py", "--checkpoint=result.json"]
        run_client(command, tmp_path, 300, PYTHONPATH=search_path, SCENARIO_RUNNER_ROOT=str(runner))
    (record,) = json.loads((tmp_path / "result.json").read_text())["_checkpoint"]["records"]
    assert record["scores"]["score_route"] == 100
    assert {name for name, events in record["infractions"].items() if events} <= {"min_speed_infractions"}
