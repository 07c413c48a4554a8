"""Locks a study, checks its agents and servers, and drives its episodes. Every command that drives uses this."""

import contextlib
import functools
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from orchestrator.config.arms import Arm
from orchestrator.config.engines import Engine
from orchestrator.config.resolving import resolve_arms, resolve_engines
from orchestrator.config.schema import Config
from orchestrator.config.sections import Execution, RouteSelection
from orchestrator.routes.configured import has_scenarios, selected_routes
from orchestrator.routes.crossed_maps import refuse_other_lanes
from orchestrator.routes.route_plan import EngineRoutes, RoutePlan, plan_routes
from orchestrator.runtimes.roles import SERVERS
from orchestrator.runtimes.slot_spec import slot_spec
from orchestrator.scheduling.local import local_scheduler
from orchestrator.scheduling.monitor import monitoring
from orchestrator.scheduling.scheduler import Scheduler
from orchestrator.scheduling.workload import Workload
from orchestrator.study.folder import StudyFolder
from orchestrator.study.identity import not_comparable, sensors_label
from orchestrator.study.inputs import FoundInputs, StudyInputs
from orchestrator.study.manifest import Identity
from orchestrator.supervision import server_facts
from orchestrator.supervision.attaching import attached
from orchestrator.supervision.attachment import handshake
from orchestrator.supervision.context import RunContext
from orchestrator.supervision.server import ServerFacts
from orchestrator.supervision.task import Task
from routekit.episode.inputs import Change, Inputs, listing
from routekit.errors import InputError
from routekit.files import text_hash

if TYPE_CHECKING:
    from orchestrator.scheduling.looks import Looks

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Readiness:
    """What was found before the first episode."""

    route_plan: RoutePlan
    maps: dict[str, dict[str, str]]  # by engine and by town as the routes name it: the OpenDRIVE text
    rendered_maps: dict[str, dict[str, str]]  # likewise, on the server that has the agent's cameras
    facts: dict[str, dict[str, Any]]  # by arm: client, checkouts, images, server version
    standin: bool  # whether any server said that it is the stand-in
    inputs: dict[str, FoundInputs]  # by arm


def with_simulator_found(config: Config) -> Config:
    """Where the config names nothing but servers that are running, those say whether they are the stand-in."""
    if not config.servers_decide_simulator:
        return config
    address = next(iter(config.running_servers.values()))  # `open_runner` holds the others to the same
    try:
        return config.with_simulator("standin" if handshake(address).standin else "carla")
    except ValueError as error:
        raise InputError(f"the server at {address} is real CARLA: {error}") from None


def arms_of(config: Config) -> dict[str, Arm]:
    """The config's arms. Under Docker, CARLA's `agents` package can come from the server's image."""
    selection = config.route_selection
    scenarios = has_scenarios(selected_routes(resolve_engines(config), selection), selection)
    if not (config.real and config.runtime == "docker"):
        return resolve_arms(config, None, scenarios)
    from orchestrator.runtimes.images import agents_from_image

    return resolve_arms(config, agents_from_image, scenarios)


@contextlib.contextmanager
def open_runner(execution: Execution, arms: Mapping[str, Arm], study: StudyFolder) -> Iterator["Runner"]:
    """Locks the study and tidies up after its last run. On the way out, nothing of ours is left running."""
    context = RunContext.of(execution, arms, study)
    with study.locked(), attached(context) as context, _scheduler(context, study) as scheduler:
        yield Runner(context, scheduler)


def _scheduler(context: RunContext, study: StudyFolder) -> contextlib.AbstractContextManager[Scheduler]:
    if context.execution.slurm is None:
        return local_scheduler(context)
    from orchestrator.scheduling.slurm import slurm_scheduler

    return slurm_scheduler(context, study)


class Runner:
    def __init__(self, context: RunContext, scheduler: Scheduler) -> None:
        self.context, self.scheduler = context, scheduler
        self._execution, self._arms = context.execution, context.arms
        self.inputs = StudyInputs(context.attempts.study)
        self.digests = {  # of each arm's images
            name: context.runtime.digests(slot_spec(arm, context.execution, context.attempts.study))
            for name, arm in context.arms.items()
        }

    def get_ready(
        self, routes: Sequence[EngineRoutes], selection: RouteSelection, allow_changed_agent: bool = False
    ) -> Readiness:
        """Check the imports, learn each engine's maps, and plan the routes on them.

        Whatever can be refused without a server is refused before one starts.
        """
        first_arms = {arm.engine.name: arm for arm in reversed(list(self._arms.values()))}
        wanted = [(first_arms[each.name], sorted({route.town for route in each.routes})) for each in routes]
        plan = functools.partial(
            plan_routes, routes, drop_scenarios=selection.drop_scenarios, drop_weather=selection.drop_weather
        )
        expected = {arm.engine.name: self._expected_maps(arm, towns) for arm, towns in wanted}
        with ThreadPoolExecutor(1) as pool:
            planned = pool.submit(plan, expected) if all(expected.values()) else None
            facts, inputs = self.check_imports()
            if not allow_changed_agent and (changed := self.changed_inputs(inputs)):
                raise not_comparable(self.context.attempts.study, listing(changed))
            route_plan = planned.result() if planned else None
        servers = self.ask_servers(wanted)
        maps, rendered_maps = {}, {}
        for arm, towns in wanted:
            name, world, sensors = arm.engine.name, arm.engine.world, arm.engine.sensors
            maps[name] = server_facts.maps_of(world, servers[world.name], towns)
            rendered_maps[name] = server_facts.maps_of(sensors, servers[sensors.name], towns)
        scenarios = has_scenarios(routes, selection)
        for name, arm in self._arms.items():
            for part, role in zip(arm.engine.parts, SERVERS, strict=False):
                server_facts.check_server(part, servers[part.name], scenarios and arm.setup.match_models)
                facts[name][role] = servers[part.name].version
            facts[name] |= self.digests[name]
        if route_plan is None or maps != expected:
            route_plan = plan(maps)
        for name in maps:
            refuse_other_lanes(first_arms[name].engine, route_plan.routes, maps[name], rendered_maps[name])
        standin = any(found.standin for found in servers.values())
        return Readiness(route_plan, maps, rendered_maps, facts, standin, inputs)

    def changed_inputs(self, inputs: Mapping[str, FoundInputs]) -> list[Change]:
        """How the agents differ from those of the study's attempts."""
        found = [self.inputs.changes(self._arms[name], each) for name, each in inputs.items()]
        return list({change.subject: change for changes in found for change in changes}.values())

    def ask_servers(self, wanted: Sequence[tuple[Arm, Sequence[str]]]) -> dict[str, ServerFacts]:
        """By plain engine: what each arm's servers are, with those towns' maps, from the cache or from servers."""
        answers = {arm.name: self._cached(arm, towns) for arm, towns in wanted}
        unknown = {arm.name: tuple(towns) for arm, towns in wanted if not answers[arm.name]}
        for name, asked in self.scheduler.query_facts(unknown).items():
            answers[name] = asked
            for (part, image), answer in zip(self._server_images(self._arms[name]), asked, strict=True):
                server_facts.remember(part, self._execution.runtime, image, answer)
        found: dict[str, ServerFacts] = {}
        for name, each in answers.items():
            for part, answer in zip(self._arms[name].engine.parts, each, strict=True):
                found[part.name] = found.get(part.name, answer).with_maps_of(answer)
        return found

    def server_identity(self, arm: Arm, ready: Readiness) -> Identity:
        """The build and the maps of each of the arm's servers, and the substitutions if scenarios use them."""
        name = arm.engine.name
        identity: Identity = {}
        sides = ((name, ready.maps[name]), (sensors_label(name), ready.rendered_maps[name]))
        for (part, image), (label, maps) in zip(self._server_images(arm), sides, strict=False):
            identity[f"{label} server build"] = server_facts.build_identity(
                part, self._execution.runtime, image
            )
            identity |= {f"{label} map {town}": text_hash(text) for town, text in maps.items()}
            if arm.setup.match_models and ready.route_plan.has_scenarios:
                groups = part.profile.substitutions
                identity |= {f"{label} substitutions.{key}": " ".join(row) for key, row in groups.items()}
        return identity

    def drive(
        self,
        tasks: Sequence[Task],
        label: str = "Episodes",
        retry_missing: bool = False,
        looks: "Looks | None" = None,
        on_change: Callable[[], None] = lambda: None,
    ) -> None:
        """Drive each task until it is scored or out of attempts, or one of the `looks` stops the study.

        `retry_missing` gives missing episodes new attempts. `on_change` is called as looks are judged.
        """
        workload = Workload(self.context.attempts, tasks, self._execution.attempts, retry_missing, looks)
        on_change()
        if given_up := sum(map(workload.wants, workload.given_up_earlier)):
            log.warning(f"Episodes that were given up earlier: {given_up}. --retry-missing tries them again.")
        with monitoring(label, self.context.attempts, workload):
            self.scheduler.drive(workload, on_change)

    def check_imports(self) -> tuple[dict[str, dict[str, Any]], dict[str, FoundInputs]]:
        """What each arm's harness imports. No server starts."""
        self.inputs.announce(self._arms.values())
        found = self.scheduler.check()
        facts = {
            name: server_facts.checked_imports(self._arms[name].engine, answer["facts"])
            for name, answer in found.items()
        }
        inputs = {
            name: FoundInputs(Inputs(**each["used"]), Inputs(**each["probed"]))
            for name, each in found.items()
        }
        return facts, inputs

    def _server_images(self, arm: Arm) -> list[tuple[Engine, str | None]]:
        """The plain engine of each of the arm's servers, with its image's digest if it has one."""
        digests = (self.digests[arm.name].get(f"{role}_image") for role in SERVERS)
        return list(zip(arm.engine.parts, digests, strict=False))

    def _cached(self, arm: Arm, towns: Sequence[str]) -> list[ServerFacts]:
        """The cached facts of each of the arm's servers. Empty unless all of them are cached."""
        servers, runtime = self._server_images(arm), self._execution.runtime
        known = [
            facts for part, image in servers if (facts := server_facts.recall(part, runtime, image, towns))
        ]
        return known if len(known) == len(servers) else []

    def _expected_maps(self, arm: Arm, towns: Sequence[str]) -> dict[str, str]:
        """The simulating server's maps of these towns, if all are known without starting it; otherwise empty."""
        if not arm.engine.real:
            return server_facts.standin_maps(arm.engine, towns)
        cached = self._cached(arm, towns)
        return server_facts.maps_of(arm.engine.world, cached[0], towns) if cached else {}
