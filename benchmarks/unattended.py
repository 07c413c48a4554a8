"""What supervision costs: `python -m benchmarks.unattended notice|utilisation|resume`. Plain processes."""

import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil

from orchestrator.study.folder import StudyFolder
from tests.orchestrator.rig import Rig
from tests.support import wait_until

KILLS = 10
EPISODE_S = 30
ROUTES, SEEDS = 10, 500


def notice(folder):
    """From a server's death to its attempt being filed as missing, while the agent is in a step."""
    rig, seconds = Rig(folder, agent=["hold()"] * KILLS, attempts=KILLS), []
    with rig.running() as run:
        for kill in range(KILLS):
            wait_until(lambda kill=kill: len(rig.drives()) > kill and (folder / "holding").exists())
            (server,) = rig.processes("carla_standin")
            started = time.monotonic()
            server.kill()
            while len(rig.attempts()) <= kill:
                time.sleep(0.002)
            seconds.append(time.monotonic() - started)
            rig.release()
        run.communicate()
    print(
        f"{KILLS} kills noticed in {statistics.median(seconds):.3f} s (median), {max(seconds):.3f} s at worst"
    )


def utilisation(folder):
    """The share of slot time between the hand-over of an episode and its last tick, while others wait."""
    naps = [f"time.sleep({seconds})" for seconds in [10 * EPISODE_S] + [EPISODE_S] * 11]
    rig = Rig(folder, agent=naps, engine="both", seeds=6, slots=2)
    with rig.running() as run:
        run.communicate()
    spans = sorted(
        ((attempt / "episode.json").stat().st_mtime, (attempt / "trace.gz").stat().st_mtime)
        for attempt in rig.study.glob("episodes/*/*/*/attempt-*")
    )
    first, last = spans[0][0], spans[-1][0]
    busy = sum(min(end, last) - start for start, end in spans) / (2 * (last - first))
    print(f"{len(spans)} episodes on 2 slots; work waited for {last - first:.0f} s; slots busy {busy:.1%}")


def resume(folder):
    """A study of 10,000 episodes, copied from 20 real ones, of which one is left to drive."""
    rig = Rig(folder, engine="both", slots=2)
    rig.config["route_ids"] = [str(route) for route in range(ROUTES)]
    assert rig.run().returncode == 0
    timed("status, 20 episodes", lambda: rig.command("status", "study"))
    study = StudyFolder(rig.study)
    manifest = study.manifest()
    manifest.route_seeds = [(route, seed, 0) for seed in range(SEEDS) for route in rig.config["route_ids"]]
    study.save(manifest)
    (rig.study / "registration.json").unlink()
    for episode in manifest.episodes[:-1]:
        if episode.seed:
            original = study.attempts.folder(episode._replace(seed=0))
            shutil.copytree(original, study.attempts.folder(episode), copy_function=os.link)
    timed(f"status, {len(manifest.episodes)} episodes", lambda: rig.command("status", "study"))
    rig.config["seeds"] = SEEDS
    rig.script(agent=["hold()"])
    started = time.monotonic()
    with rig.held() as run:
        host = psutil.Process(run.pid)
        print(
            f"driving again after {time.monotonic() - started:.2f} s ({sum(host.cpu_times()[:2]):.2f} s of CPU)"
        )
        rig.release()
        released, peak_kb = time.monotonic(), 0
        while run.poll() is None:
            status = Path(f"/proc/{run.pid}/status").read_text()
            peak_kb = max(peak_kb, int(status.partition("VmHWM:")[2].partition("kB")[0] or 0))
            time.sleep(0.02)
    assert run.returncode == 0
    print(f"table and report after {time.monotonic() - released:.1f} s more; peak {peak_kb / 1024:.0f} MB")


def timed(what, act):
    runs = []
    for _ in range(5):
        started, cpu_before = time.monotonic(), sum(os.times()[2:4])
        assert act().returncode == 0
        runs.append((time.monotonic() - started, sum(os.times()[2:4]) - cpu_before))
    print(f"{what}: {min(runs)[0]:.2f} s ({min(runs)[1]:.2f} s of CPU), best of 5")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"notice": notice, "utilisation": utilisation, "resume": resume}[sys.argv[1]](Path(scratch).resolve())
