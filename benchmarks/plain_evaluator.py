"""The peer: the unmodified official evaluator on a stand-in server, run as its users run it."""

import contextlib
import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from routekit.episode.file import Agent
from routekit.routes.route_xml import routes_xml
from tests.support import ROOT, listening_standin

AGENT = Path(__file__).with_name("paced_agent.py")
_PACED = Agent(str(AGENT))
SILENCE_S = 30


@dataclass
class Outcome:
    seconds: float
    scores: dict = field(default_factory=dict)  # by route id, one for each repetition
    finished: bool = True
    simulated_s: float = 0.0  # of all its drives
    driving_s: float = 0.0  # their wall time, from the first tick to the last
    records: list = field(default_factory=list)

    def add_times(self, record):
        self.simulated_s += record["meta"]["duration_game"]
        self.driving_s += record["meta"]["duration_system"]


def checkout_variables(checkouts):
    return {
        "LEADERBOARD_ROOT": str(checkouts / "leaderboard"),
        "SCENARIO_RUNNER_ROOT": str(checkouts / "scenario_runner"),
        "CARLA_ROOT": str(checkouts / "carla"),
    }


def evaluate(
    checkouts,
    town,
    routes,
    repetitions=1,
    *,
    python,
    env,
    agent=_PACED,
    server_args=(),
    wait_s=0,
    limit_s=3600,
):
    """One evaluator for these routes, started again with --resume, on a new server, until it has finished.

    Its Traffic Manager sometimes deadlocks, which no time-out ends. The peer is forgiven that: it is started
    again, and the silence is not counted.
    """
    started, forgiven_s = time.monotonic(), 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "routes.xml").write_text(routes_xml(routes))
        while not _finished(folder) and time.monotonic() - started < limit_s:
            with standin_server(town, server_args) as (server, port):
                time.sleep(wait_s)
                with _evaluator(python, checkouts, folder, port, repetitions, env, agent) as evaluator:
                    while evaluator.poll() is None and time.monotonic() - started < limit_s:
                        time.sleep(0.02)
                        if (
                            server.poll() is None
                            and time.time() - (folder / "log").stat().st_mtime > SILENCE_S
                        ):
                            forgiven_s += SILENCE_S
                            break
        outcome = Outcome(time.monotonic() - started - forgiven_s, finished=_finished(folder))
        for record in _results(folder).get("_checkpoint", {}).get("records", []):
            outcome.scores.setdefault(record["route_id"].split("_")[1], []).append(
                record["scores"]["score_composed"]
            )
            outcome.add_times(record)
            outcome.records.append(record)
    return outcome


def _results(folder):
    with contextlib.suppress(FileNotFoundError, ValueError):
        return json.loads((folder / "results.json").read_bytes())
    return {}


def _finished(folder):
    return _results(folder).get("entry_status") == "Finished"


@contextlib.contextmanager
def ended(process):
    with process:
        try:
            yield process
        finally:
            process.kill()


def standin_server(town, arguments):
    return listening_standin("--map", town, *arguments, stderr=subprocess.DEVNULL)


def _evaluator(python, checkouts, folder, port, repetitions, env, agent):
    roots = checkout_variables(checkouts)
    search = [
        roots["LEADERBOARD_ROOT"],
        roots["SCENARIO_RUNNER_ROOT"],
        f"{roots['CARLA_ROOT']}/PythonAPI/carla",
        str(ROOT),
    ]
    command = [
        *(python, "-u", f"{roots['LEADERBOARD_ROOT']}/leaderboard/leaderboard_evaluator.py"),
        *("--routes=routes.xml", "--checkpoint=results.json", "--resume=1"),
        *(f"--agent={agent.source}", f"--agent-config={agent.config}"),
        *(f"--repetitions={repetitions}", f"--port={port}", f"--traffic-manager-port={port + 3}"),
    ]
    # Its bytecode is cached, as it would be for a user, but outside the checkouts.
    cache = {"PYTHONPYCACHEPREFIX": str(Path(tempfile.gettempdir(), "plain-evaluator-bytecode"))}
    variables = {**os.environ, **roots, **env, **cache, "PYTHONPATH": os.pathsep.join(search)}
    with (folder / "log").open("w") as log:
        return ended(subprocess.Popen(command, cwd=folder, env=variables, stdout=log, stderr=log))
