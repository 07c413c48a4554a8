"""Run the executor as the host does: an episode file in, a process, an attempt folder out."""

import functools
import json
import os
import subprocess
import sys
import textwrap
from dataclasses import asdict, replace
from pathlib import Path

from orchestrator.config.agent import hosted_agent
from orchestrator.config.agent_profile import resolve_profile
from orchestrator.config.agent_section import AgentConfig
from orchestrator.config.engines import load_profile
from routekit.episode.file import Checkouts, EpisodeFile, ServerInfo, Setup
from routekit.episode.result import AttemptResult
from routekit.files import write_json
from routekit.planner import Planner
from routekit.routes.route_xml import read_routes
from routekit.rules import Limits
from tests.support import PRIVATE_NETWORK, ROOT, checkout

GRIDLEY = ROOT / "carla_standin/data/Gridley.xodr"
ROUTES = ROOT / "orchestrator/data/routes.xml"


@functools.cache
def planner(town):
    return Planner(town.read_text())


def setup_of(agent="reference", traffic="none", checkouts=None, limits=None, bridged=False, **agent_settings):
    section = AgentConfig(file=str(agent), **agent_settings)
    profile = resolve_profile(section, checkouts and Path(checkouts.leaderboard))
    hosted = replace(hosted_agent(section, profile, checkouts), bridged=bridged)
    return Setup(hosted, checkouts, traffic, "leaderboard-2.0", limits or Limits())


def episode_of(port, setup=None, route=None, engine="ue4", town=GRIDLEY, seed=0, **options):
    route, profile = route or read_routes(ROUTES)[0], load_profile(engine)
    server = ServerInfo(
        port,
        port + 3,
        PRIVATE_NETWORK,
        profile.map_name(route.town),
        profile.ego,
        list(profile.traffic),
        profile.substitutions,
    )
    setup = replace(setup or setup_of(), engine=profile.traits)
    return EpisodeFile(setup, server, route, planner(town).plan(route.keypoints), seed, **options)


def with_traits(episode, **changes):
    return replace(episode, setup=replace(episode.setup, engine=replace(episode.setup.engine, **changes)))


def with_server(episode, **changes):
    return replace(episode, server=replace(episode.server, **changes))


def start(folder, *options, python=sys.executable, harness="executor_ue5"):
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "log").open("a") as log:
        environment = {
            **os.environ,
            "PYTHONPATH": str(ROOT),
            "HOME": str(folder),
            "OPENBLAS_NUM_THREADS": "1",
        }
        command = [python, "-m", harness, str(folder), *options]
        return subprocess.Popen(command, env=environment, stdout=log, stderr=log, cwd=folder)


def finish(process, timeout_s=240):
    try:
        return process.wait(timeout_s)
    finally:
        process.kill()


def drive(episode, folder, **how):
    episode.write(folder)
    status = finish(start(folder, **how))
    result = AttemptResult.read(folder)
    assert result is not None and (status == 0) == (result.outcome == "scored"), (folder / "log").read_text()
    return result


def check(setup, folder):
    write_json(folder / "setup.json", asdict(setup))
    finish(start(folder, "--check"))
    return json.loads((folder / "check.json").read_text())


def official_checkouts():
    return Checkouts(
        *(str(checkout(name)) for name in ("leaderboard", "scenario_runner", "carla/PythonAPI/carla"))
    )


def agent_file(folder, body, head=""):
    """An agent whose class body starts on line 8; `head` is one line, the third."""
    file = folder / "team_code" / "my_agent.py"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(
        "import carla, json, os, numpy as np\n"
        "from leaderboard.autoagents.autonomous_agent import AutonomousAgent, Track\n"
        f"{head}\n"
        "def keep(**seen): json.dump(seen, open(os.environ['SAVE_PATH'] + 'seen.json', 'w'))\n"
        "def get_entry_point():\n"
        "    return 'Mine'\n"
        "class Mine(AutonomousAgent):\n"
        + textwrap.indent(textwrap.dedent(body).strip() or "pass", "    ")
        + "\n"
    )
    return file


def seen_by_agent(folder):
    return json.loads((folder / "agent/seen.json").read_text())
