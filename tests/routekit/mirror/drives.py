"""Run a crossed episode as the host does: a harness, a renderer's process, and perhaps a bridged agent's."""

import contextlib
import pickle
import sys
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from orchestrator.config.engines import load_profile
from routekit.episode.file import MirrorSetup
from routekit.episode.result import AttemptResult
from routekit.files import write_json
from tests.executor_ue5.drives import finish, start

AGENT = Path(__file__).with_name("logging_agent.py")


def crossed(episode, port, engine="ue4", compares_frames=False):
    """That episode, drawn by the engine's server on that port."""
    profile = load_profile(engine)
    renderer = replace(
        episode.server,
        port=port,
        map_name=profile.map_name(episode.route.town),
        ego_blueprint=profile.ego,
        traffic_blueprints=list(profile.traffic),
        substitutions=profile.substitutions,
    )
    setup = replace(episode.setup, mirror=MirrorSetup(profile.traits, compares_frames))
    return replace(episode, setup=setup, renderer=renderer)


@contextlib.contextmanager
def running(episode, folder, harness="executor_ue5", python=sys.executable, renderer_python=sys.executable):
    """Yields the attempt's processes by role. They all log to one file."""
    write_json(folder / "setup.json", asdict(episode.setup))
    episode.write(folder)
    processes = {"harness": start(folder, python=python, harness=harness)}
    if episode.renderer:
        processes["renderer"] = start(folder, python=renderer_python, harness="routekit.mirror")
    if episode.setup.agent.bridged:
        processes["agent"] = start(folder, "--stall-s=300", harness="routekit.agents.bridge")
    try:
        yield processes
    finally:
        for process in processes.values():
            process.kill()
            process.wait()


def drive(episode, folder, **how):
    with running(episode, folder, **how) as processes:
        statuses = [finish(process, 900) for process in processes.values()]
    result = AttemptResult.read(folder)
    assert result and any(statuses) != (result.outcome == "scored"), (folder / "log").read_text()[-3000:]
    return result


def readings(folder):
    """What the logging agent got, tick by tick."""
    with (folder / "agent/readings").open("rb") as file:
        while file.peek(1):
            yield pickle.load(file)


def same_ticks(first, second):
    """By sensor id, on how many ticks the logging agents of two attempts got the very same data."""
    counts = Counter()
    for ours, theirs in zip(readings(first), readings(second), strict=False):
        counts.update({name: int(np.array_equal(ours[name], theirs[name])) for name in sorted(ours)})
    return counts


def outcome_of(result):
    """All of a drive's score but wall times and actors' ids, which a server never uses twice."""
    events = [(event.kind, event.location) for event in result.events]
    return result.record["scores"], result.record["status"], result.ticks, events, result.scenarios
