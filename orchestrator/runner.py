"""A study folder with slots to fill it: what `run`, `smoke`, `selftest` and `calibrate` all stand on."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from orchestrator import progress, survey
from orchestrator.config import Config
from orchestrator.episodes import Episode, Task
from orchestrator.routes.exam import EngineRoutes, Exam, build_exam
from orchestrator.runtimes.description import describe
from orchestrator.scheduling.context import Context
from orchestrator.scheduling.local import local_scheduler
from orchestrator.scheduling.scheduler import Scheduler
from orchestrator.scheduling.server import Survey
from orchestrator.sides import Side
from orchestrator.study.folder import Study


@dataclass(frozen=True)
class Readiness:
    """What was found before the first episode."""

    exam: Exam
    maps: dict[str, dict[str, str]]  # by engine and by town as the routes name it: the OpenDRIVE text
    facts: dict[str, dict[str, Any]]  # by side: client, checkouts, images, server version
    standin: bool  # whether any server said that it is the stand-in


@contextlib.contextmanager
def open_runner(config: Config, sides: Mapping[str, Side], study: Study) -> Iterator["Runner"]:
    """Locks the study and tidies up after its last run. On the way out, nothing is left running."""
    context = Context.of(config, sides, study)
    with study.locked(), _scheduler(context, study) as scheduler:
        yield Runner(context, scheduler)


def _scheduler(context: Context, study: Study) -> contextlib.AbstractContextManager[Scheduler]:
    if context.config.slurm is None:
        return local_scheduler(context)
    from orchestrator.scheduling.slurm import slurm_scheduler

    return slurm_scheduler(context, study)


class Runner:
    def __init__(self, context: Context, scheduler: Scheduler) -> None:
        self.context, self.scheduler = context, scheduler
        self._config, self._sides = context.config, context.sides
        self.digests = {
            side.engine: context.runtime.digests(describe(context.config, side, context.attempts.study))
            for side in context.sides.values()
        }

    def get_ready(self, routes: Sequence[EngineRoutes]) -> Readiness:
        """Check the imports, learn each engine's maps, and plan the routes on them.

        Whatever can be refused without a server is refused before one starts.
        """
        sides = {side.engine: side for side in reversed(list(self._sides.values()))}  # each engine's first
        towns = {engine.name: sorted({route.town for route in engine.routes}) for engine in routes}
        expected = {engine: self._expected_maps(sides[engine], towns[engine]) for engine in towns}
        with ThreadPoolExecutor(1) as pool:
            planned = pool.submit(self._exam, routes, expected) if all(expected.values()) else None
            facts = self._check()
            exam = planned.result() if planned else None
        surveys = self.survey([(sides[engine], towns[engine]) for engine in towns])
        maps = {engine: survey.maps_of(sides[engine], surveys[engine], towns[engine]) for engine in towns}
        for name, side in self._sides.items():
            survey.check_server(side, surveys[side.engine], facts[name]["client"])
            facts[name] |= {"server": surveys[side.engine].version, **self.digests[side.engine]}
        if exam is None or maps != expected:
            exam = self._exam(routes, maps)
        return Readiness(exam, maps, facts, any(found.standin for found in surveys.values()))

    def survey(self, wanted: Sequence[tuple[Side, Sequence[str]]]) -> dict[str, Survey]:
        """Each side's engine with those towns, from the cache or from a server."""
        found = {side.engine: self._cached(side, towns) for side, towns in wanted}
        unknown = {
            side.name: tuple(map(side.map_name, towns)) for side, towns in wanted if not found[side.engine]
        }
        for name, answer in self.scheduler.survey(unknown).items():
            side = self._sides[name]
            found[side.engine] = answer
            survey.remember(self._config, side, self.digests[side.engine], answer)
        return {engine: answer for engine, answer in found.items() if answer}

    def drive(self, tasks: Sequence[Task], label: str = "Episodes", retry_missing: bool = False) -> None:
        """Drive those that are not settled yet. With `retry_missing`, failed ones get a new set of attempts."""
        caps: dict[Episode, int] = {}
        given_up = 0
        for task in tasks:
            history = self.context.attempts.history(task.episode)
            cap = self._config.attempts + (history.failures if retry_missing else 0)
            if not history.is_settled(cap):
                caps[task.episode] = cap
            elif not history.scored:
                given_up += 1
        if given_up:
            progress.say(
                f"Episodes that were given up earlier: {given_up}. --retry-missing tries them again."
            )
        with progress.counting(label, len(tasks) - len(caps), len(tasks)) as advance:
            self.scheduler.drive([task for task in tasks if task.episode in caps], caps, lambda _: advance())

    def _check(self) -> dict[str, dict[str, Any]]:
        found = self.scheduler.check()
        self.context.agent_code.update({name: answer["agent_code"] for name, answer in found.items()})
        return {name: answer["facts"] for name, answer in found.items()}

    def _cached(self, side: Side, towns: Sequence[str]) -> Survey | None:
        return survey.recall(self._config, side, self.digests[side.engine], towns)

    def _expected_maps(self, side: Side, towns: Sequence[str]) -> dict[str, str]:
        """The maps that are known without a server, if all are."""
        if not self._config.real:
            return survey.standin_maps(self._config, side, towns)
        cached = self._cached(side, towns)
        return survey.maps_of(side, cached, towns) if cached else {}

    def _exam(self, routes: Sequence[EngineRoutes], maps: dict[str, dict[str, str]]) -> Exam:
        config = self._config
        return build_exam(
            routes, maps, drop_scenarios=config.drop_scenarios, drop_weather=config.drop_weather
        )
