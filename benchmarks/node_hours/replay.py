"""Runs a case through the real command line and scheduler, with servers and harnesses that only sleep.

The product takes them for CARLA, so such a study exists only in a temporary folder.
"""

import contextlib
import gzip
import json
import os
import pickle
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from benchmarks.node_hours import workloads
from benchmarks.node_hours.cases import ENGINES, Case, Outcome, busy_share
from benchmarks.node_hours.verdicts import Verdict
from benchmarks.node_hours.workloads import ATTEMPTS, DESIGN, IMPORT_S, SERVER_START_S, STALL_S, Draw
from orchestrator.config.engines import load_profile
from orchestrator.config.loading import load_config
from orchestrator.config.resolving import resolve_engines
from orchestrator.results.episodes import Episode, episodes_of
from orchestrator.supervision import server_facts
from orchestrator.supervision.server import ServerFacts
from routekit.episode.heartbeat import Heartbeat, Phase
from routekit.episode.result import AttemptResult
from routekit.routes.route import Point, Route
from routekit.routes.route_xml import routes_xml
from routekit.trace import FILE_NAME as TRACE_FILE
from routekit.trace.model import TICK_S

ROOT = Path(__file__).parents[2]
# Runs side by side must not see each other's processes, which the product scans. The shell collects orphans.
OWN_NODE = [
    "--net",
    "--pid",
    "--kill-child",
    "--mount-proc",
    "bash",
    "-c",
    'ip link set lo up; "$@"; exit',
    "-",
]
NEVER_S = 3600
PATIENCE_S = 60
LAUNCHER = """\
for option; do [[ $option == -carla-rpc-port=* ]] && port=${{option#*=}}; done
echo $$ $((${{EPOCHREALTIME/[.,]}} + {start_us})) >{script}/servers/"$(readlink /proc/self/ns/net)-$port"
exec sleep infinity
"""
PYTHON = """\
#!/bin/sh
[ "$1" = -m ] && exec {python} -IS {player} {script} "$@"
exec {python} "$@"
"""
ROAD = """\
<road id="{id}" length="300" junction="-1"><link>{link}</link>
<planView><geometry s="0" x="{x}" y="0" hdg="0" length="300"><line/></geometry></planView>
<elevationProfile><elevation s="0" a="0" b="0" c="0" d="0"/></elevationProfile>
<lanes><laneOffset s="0" a="0" b="0" c="0" d="0"/><laneSection s="0"><center><lane id="0" type="none"/></center>
<right><lane id="-1" type="driving"><link><successor id="-1"/></link>
<width sOffset="0" a="3.5" b="0" c="0" d="0"/></lane></right></laneSection></lanes></road>
"""
TOWN = (  # a client lists only lanes that lead somewhere
    '<OpenDRIVE><header revMajor="1" revMinor="4"><geoReference>+lat_0=0 +lon_0=0</geoReference></header>'
    + ROAD.format(id=1, x=0, link='<successor elementType="road" elementId="2" contactPoint="start"/>')
    + ROAD.format(id=2, x=300, link="")
    + "</OpenDRIVE>"
)


@dataclass(frozen=True)
class Replay:
    case: Case
    draw: int
    speed: float  # replayed seconds in a real one


def run(replay: Replay) -> list[Outcome]:
    """One for each of the case's studies."""
    unprivileged = ["--map-root-user"] * (os.geteuid() != 0)
    command = ["unshare", *unprivileged, *OWN_NODE, sys.executable, "-m", __name__]
    with tempfile.TemporaryDirectory(prefix="replay-") as folder:
        env = {**os.environ, "XDG_CACHE_HOME": f"{folder}/cache", "TMPDIR": folder}
        pickled = pickle.dumps((replay, Path(folder), workloads.DATA))
        done = subprocess.run(command, input=pickled, capture_output=True, cwd=ROOT, env=env)
    if done.returncode:
        raise RuntimeError(f"{replay.case}: {done.stderr.decode()[-3000:]}")
    return pickle.loads(done.stdout)


def _run_here(replay: Replay, folder: Path, data: Path) -> list[Outcome]:
    workloads.DATA = data
    draw, script = replay.case.draw(replay.draw), folder / "script"
    _write_engines(folder, script, replay.speed)
    _write_routes(folder, draw)
    outcomes = []
    with _cluster(replay.case, folder) as variables:
        env = {**os.environ, **variables, "PYTHONPATH": str(ROOT)}
        for number, arms in enumerate(replay.case.studies):
            config = folder / f"study-{number}.yaml"
            config.write_text(yaml.safe_dump(_config(replay, arms), sort_keys=False))
            _write_script(script, replay, arms, _fill_map_cache(config))
            options = ["--config", config.name, "--out", config.stem, *["--reuse", "study-0"] * number]
            command = [sys.executable, "-m", "orchestrator", "run", "--json", *options]
            started = time.time()
            with ThreadPoolExecutor(1) as pool:
                running = pool.submit(
                    subprocess.run, command, cwd=folder, env=env, capture_output=True, text=True
                )
                _start_the_clock(script, replay, running)
            done, real_s = running.result(), time.time() - started
            if not done.stdout:
                sys.exit(done.stderr)
            outcomes.append(_outcome(replay, json.loads(done.stdout), script, real_s))
    return outcomes


def _start_the_clock(script: Path, replay: Replay, running: Future) -> None:
    """Once every worker has launched a server. Until then the command does real work, which must not be scaled."""
    launched, changed = 0, time.time()
    while launched < replay.case.workers and time.time() < changed + PATIENCE_S and not running.done():
        time.sleep(0.1)
        if (count := len(list((script / "servers").iterdir()))) > launched:
            launched, changed = count, time.time()
    (script / "draft").write_text(f"{time.time()} {SERVER_START_S / replay.speed}")
    (script / "draft").rename(script / "clock" / "started")


@contextlib.contextmanager
def _cluster(case: Case, folder: Path) -> Iterator[dict[str, str]]:
    if not case.slurm:
        yield {}
        return
    from tests.orchestrator.slurm_cluster import slurm_cluster

    with slurm_cluster(Path(tempfile.mkdtemp(dir=folder)), cpus=case.slots) as variables:
        yield variables


def _config(replay: Replay, arms: tuple[str, str]) -> dict[str, Any]:
    case = replay.case
    config = {
        "simulator": "carla",
        "engines": {
            name: {"release": ".", "profile": f"{name}.yaml", "python": "./python"} for name in ENGINES
        },
        "harness": "executor",
        "rendering": False,
        "routes": "routes.xml",
        "rules": "bench2drive",
        "design": DESIGN.model_dump(exclude_defaults=True),
        "attempts": ATTEMPTS,
        "reruns": case.reruns,
        "slots": case.slots,
        "spare_server": case.spare_server,  # the replayed node has the memory, whatever this one has
        "timeouts": dict.fromkeys(("launch_s", "load_s", "tick_s", "agent_s"), NEVER_S),
    }
    if case.allowance_s is not None:
        config["limits"] = {"stall_s": STALL_S}
    if case.checkpoints:
        config |= {"engine": ENGINES[0], "agents": {arm: {"file": "noisy", "config": arm} for arm in arms}}
    if case.slurm:
        config |= {"slots": 1, "slurm": {"jobs": case.slots, "gpus": 0, "cpus": 1, "options": {"mem": "0"}}}
    return config


def _write_engines(folder: Path, script: Path, speed: float) -> None:
    """The shipped profiles, but that 0.10.0 has Bench2Drive's towns too."""
    paths = {"script": script, "python": sys.executable, "player": Path(__file__).with_name("player.py")}
    quoted = {name: shlex.quote(str(path)) for name, path in paths.items()}
    (folder / "python").write_text(PYTHON.format(**quoted))
    (folder / "python").chmod(0o755)
    for name in ENGINES:
        profile = load_profile(name)
        towns = [*load_profile(ENGINES[0]).towns, *profile.towns]
        (folder / f"{name}.yaml").write_text(yaml.safe_dump({"version": profile.version, "towns": towns}))
        (folder / profile.launcher).write_text(
            LAUNCHER.format(start_us=round(1e6 * SERVER_START_S / speed), **quoted)
        )
        (folder / profile.binary).parent.mkdir(parents=True)
        (folder / profile.binary).touch()


def _write_routes(folder: Path, draw: Draw) -> None:
    """Each has its published town and length, and every town is one straight road."""

    def route(route_id: str) -> Route:
        drive = draw.route(route_id)
        ends = (Point(10.5 + ahead_m, 1.75, 0.0) for ahead_m in (0, round(drive.score.route_length_m)))
        return Route(route_id, drive.town, tuple(ends))

    (folder / "routes.xml").write_text(routes_xml(map(route, workloads.route_ids())))


def _fill_map_cache(config: Path) -> ServerFacts:
    """As on a machine that has run a study before."""
    engines = resolve_engines(load_config(config, {}))
    towns = sorted({town for engine in engines for town in engine.profile.towns})
    models = sorted({model for engine in engines for model in (engine.profile.ego, *engine.profile.traffic)})
    for engine in engines:
        facts = ServerFacts("replay", False, towns, models, dict.fromkeys(towns, TOWN))
        server_facts.remember(engine, "process", None, facts)
    return ServerFacts("replay", False, towns, models, {})


def _write_script(script: Path, replay: Replay, arms: tuple[str, str], facts: ServerFacts) -> None:
    """All that player.py copies, and how long it sleeps."""
    draw, speed, registration = replay.case.draw(replay.draw), replay.speed, replay.case.registration
    shutil.rmtree(script, ignore_errors=True)
    for name in ("servers", "clock"):
        (script / name).mkdir(parents=True)
    (script / "import_s").write_text(str(IMPORT_S / speed))
    (script / "facts.json").write_text(json.dumps({**vars(facts), "loads": 0}))
    (script / "check.json").write_text(json.dumps({"facts": {"client": "replay"}, "used": {}, "probed": {}}))
    (script / TRACE_FILE).write_bytes(gzip.compress(b""))  # an episode without one is not reused
    for name, phase in (("waiting", Phase.WAITING), ("driving", Phase.SIMULATOR)):
        (script / name).mkdir(exist_ok=True)
        Heartbeat(script / name).enter(phase)
    for episode in episodes_of(registration.route_seeds(registration.looks[-1]), arms):
        folder, drive = script / "episodes" / "+".join(episode.path.parts), draw.drive(episode)
        AttemptResult("scored", record=dict(drive.record), ticks=round(drive.score.game_s / TICK_S)).write(
            folder
        )
        (folder / "attempts").write_text("".join(_attempt_lines(draw, episode, speed)))


def _attempt_lines(draw: Draw, episode: Episode, speed: float) -> Iterator[str]:
    for attempt in range(ATTEMPTS):
        ending = "score" if draw.crash_at(episode, attempt) is None else "crash"
        yield f"{draw.attempt_s(episode, attempt) / speed} {ending}\n"


def _outcome(replay: Replay, summary: dict[str, Any], script: Path, real_s: float) -> Outcome:
    """Time is scaled from the clock's start until the last attempt ends. The rest counts as it passed."""
    notes = [line.split() for line in (script / "attempts.log").read_text().splitlines()]
    last_end = max(float(moment) for event, _, moment in notes if event == "end")
    spans, open_spans = [], {}
    for event, episode, moment in notes:
        if event == "start":
            spans.append(open_spans.setdefault(episode, [float(moment), max(float(moment), last_end)]))
        else:
            open_spans.pop(episode)[1] = float(moment)
    scaled_s = last_end - float((script / "clock" / "started").read_text().split()[0])
    slots, seconds = replay.case.slots, IMPORT_S + scaled_s * replay.speed + real_s - scaled_s
    different = summary["difference"]["verdict"].startswith("different")
    verdict = Verdict(summary["registration"]["look"], different)
    return Outcome(slots * seconds / 3600, verdict, len(spans), busy_share(list(map(tuple, spans)), slots))


if __name__ == "__main__":
    from benchmarks.node_hours import replay as importable  # so that its answer can be unpickled

    sys.stdout.buffer.write(pickle.dumps(importable._run_here(*pickle.load(sys.stdin.buffer))))
