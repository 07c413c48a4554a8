"""`orchestrator smoke`: a short drive of one route by each arm, with a list of what worked and how fast."""

import contextlib
import threading
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from orchestrator.config.resolving import resolve_engines
from orchestrator.config.schema import Config
from orchestrator.results.episodes import episodes_of
from orchestrator.routes.configured import read_engine_routes, selected_routes
from orchestrator.runtimes import gpus
from orchestrator.scheduling.capacity import remember_peak
from orchestrator.study.attempts import AttemptHistory
from orchestrator.study.folder import StudyFolder, new_folder
from orchestrator.supervision.task import tasks_for
from orchestrator.workflows.runner import arms_of, open_runner, with_simulator_found
from routekit.episode.file import EpisodeFile
from routekit.episode.result import AttemptResult
from routekit.routes.route import steps_m

DRIVE_S = 20.0


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    detail: str


@dataclass(frozen=True)
class ArmChecks:
    agent: str
    engine: str
    harness: str
    checks: list[Check]


@dataclass(frozen=True)
class SmokeReport:
    simulator: str  # standin or carla
    route: str
    passed: bool  # every check of every arm
    engines: dict[str, ArmChecks]  # by arm; with one agent, an arm has its engine's name
    peak_gpu_gb: float | None  # of the arm that took the most; None without a GPU
    seconds: float
    folder: str  # of the logs


def smoke_test(config: Config, route_id: str | None, full: bool, parent: Path) -> SmokeReport:
    config = with_simulator_found(config)
    if route_id and config.route_ids:
        config = config.model_copy(update={"route_ids": [*config.route_ids, route_id]})
    arms = arms_of(config)  # by all the routes, so that the traffic and models are those of `run`
    selected = next(selected_routes(resolve_engines(config), config.route_selection)).routes
    kept = [route.id for route in selected]
    route_id = route_id or next(each for each in (*config.route_ids, *kept) if each in kept)
    # On real servers the arms take turns, so that the GPU memory seen is one slot's.
    alone = {"slots": 1, "spare_server": False} if config.real else {}
    config = config.model_copy(update={"route_ids": [route_id], **alone})
    routes = read_engine_routes(arms.values(), config.route_selection)
    study = StudyFolder(new_folder("smoke", parent))
    started = time.monotonic()
    with (
        open_runner(config.execution, arms, study) as runner,
        _gpu_memory_rise(bool(runner.scheduler.hardware["gpus"])) as rise,
    ):
        ready = runner.get_ready(routes, config.route_selection)
        tasks = tasks_for(ready.route_plan, arms, episodes_of([(route_id, 0, 0)], list(arms)))
        runner.drive([replace(task, stop_after_s=None if full else DRIVE_S) for task in tasks])
    by_arm = {}
    for task in tasks:
        arm = arms[task.episode.arm]
        checks = list(_checks(ready.facts[arm.name], study.attempts.history(task.episode), full))
        by_arm[arm.name] = ArmChecks(arm.agent_name, arm.engine.name, arm.harness, checks)
    passed = all(check.passed for each in by_arm.values() for check in each.checks)
    if passed and max(rise) > 0 and not config.running_servers:  # the rise would leave those out
        remember_peak(list(arms.values()), max(rise))
    return SmokeReport(
        simulator="standin" if ready.standin else "carla",
        route=route_id,
        passed=passed,
        engines=by_arm,
        peak_gpu_gb=None if config.running_servers else round(max(rise), 1) or None,
        seconds=round(time.monotonic() - started, 1),
        folder=str(study.folder),
    )


def _checks(facts: Mapping[str, object], history: AttemptHistory, full: bool) -> Iterator[Check]:
    yield Check("imports", True, f"the agent and the {facts['client']} client")
    yield Check("server", True, f"version {facts['server']}")
    if "render_server" in facts:
        yield Check(
            "renderer", True, f"version {facts['render_server']}, with the {facts['render_client']} client"
        )
    if not history.scored:
        yield Check("drive", False, history.reasons)
        return
    folder, result = history.scored
    assert result.record
    yield Check("world", True, f"loaded in {result.seconds.get('loading', 0):.1f} s")
    yield Check("agent set-up", True, f"{result.seconds.get('agent_setup', 0):.1f} s")
    sensors = ", ".join(name.removeprefix("carla_") for name in result.sensors)
    yield Check("sensors", True, sensors or "none asked for")
    if mirror := result.mirror:
        yield Check("mirror", True, f"actors copied: {mirror['puppets']}, traffic lights: {mirror['lights']}")
        yield from (Check("note", True, loss) for loss in mirror["lost"])
    yield Check("drive", not result.reason, result.reason or _pace(result))
    scores, length_m = result.record["scores"], sum(steps_m(EpisodeFile.read(folder).dense_route))
    yield Check("progress", True, f"{scores['score_route'] * length_m / 100:.0f} of {length_m:.0f} m")
    if result.official_record:
        differences = "; ".join(result.disagreements)
        yield Check("scorer", not result.disagreements, differences or "equals the official record")
    if full:
        yield Check("score", True, f"DS {scores['score_composed']:.1f}, {result.record['status']}")
    for flag in result.flags:
        yield Check("note", True, flag)
    if history.failures:
        yield Check("note", True, f"took {history.failures + 1} attempts")


def _pace(result: AttemptResult) -> str:
    assert result.record
    agent_s, simulator_s = (result.seconds.get(phase, 0) for phase in ("agent", "simulator"))
    simulated_s, ticks = result.record["meta"]["duration_game"], max(result.ticks, 1)
    return (
        f"{simulated_s:.1f} simulated s at {simulated_s / (agent_s + simulator_s):.3g}x real time "
        f"(a tick: agent {1000 * agent_s / ticks:.1f} ms, simulator {1000 * simulator_s / ticks:.1f} ms)"
    )


@contextlib.contextmanager
def _gpu_memory_rise(on_gpu: bool) -> Iterator[list[float]]:
    """Yields a list that gains, twice a second, each card's rise in used memory since the start, in GB."""
    rises, done = [0.0], threading.Event()
    before = {card.uuid: card.free_gb for card in gpus.cards()} if on_gpu else {}

    def sample() -> None:
        while before and not done.wait(0.5):
            rises.extend(before[card.uuid] - card.free_gb for card in gpus.cards())

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield rises
    finally:
        done.set()
        sampler.join()
