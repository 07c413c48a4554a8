"""The evaluator drives one route; our traffic and recorder ride in its behaviour tree."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from typing import Any, Callable

from leaderboard_ue4 import terms
from leaderboard_ue4.agent import MODULE_NAME, EvaluatedAgent
from leaderboard_ue4.checkout import Checkout
from leaderboard_ue4.hooks import Escape, around, escaping, nothing
from leaderboard_ue4.parity import check_parity
from leaderboard_ue4.rider import Rider
from routekit.agents.hosting.agent import HostedAgent
from routekit.agents.hosting.faults import AgentCrashed
from routekit.agents.hosting.loading import LoadedAgent
from routekit.episode.entry_point import Attempt
from routekit.episode.file import EpisodeFile
from routekit.episode.heartbeat import Phase
from routekit.episode.result import AttemptResult
from routekit.errors import BrokenAttempt
from routekit.routes.route_xml import routes_xml
from routekit.rules import BENCH2DRIVE
from routekit.trace import Cause, read_trace
from routekit.world.client import HOST, TIMEOUT_S
from routekit.world.traffic import traffic_flags

ROUTES_FILE = "route.xml"
CHECKPOINT_FILE = "official.json"


class _Halt(BaseException):
    """Leaves the evaluator's loop as Bench2Drive's tick cap does: after a tick, before the agent's step."""


class EvaluatorDrive:
    def __init__(
        self, checkout: Checkout, loaded: LoadedAgent, episode: EpisodeFile, attempt: Attempt
    ) -> None:
        self._checkout, self._episode, self._attempt = checkout, episode, attempt
        self._agent = HostedAgent(loaded, episode, attempt.folder)
        self._agent_folder = loaded.file.parent
        self._rider = Rider(checkout, episode, attempt.folder)
        self._result: AttemptResult | None = None
        self._halted_by: Cause | None = None
        self._evaluator: Any = None

    def run(self) -> None:
        """Only the evaluator's method for one route is called: its `run` is where forks kill processes."""
        module, options = self._checkout.evaluator, self._options()
        self._bind()
        statistics = module.StatisticsManager(options.checkpoint, options.checkpoint)
        self._evaluator = module.LeaderboardEvaluator(options, statistics)
        try:
            crashed = self._evaluator._load_and_run_scenario(options, self._route_config())
        except Escape as escape:
            raise escape.error from None
        if self._result is not None and not self._attempt.finished:
            flags = [
                *self._result.flags,
                "the evaluator failed while it stopped, so it left no record to check",
            ]
            self._attempt.finish(replace(self._result, flags=flags))
        if crashed or self._result is None:
            raise BrokenAttempt("the evaluator failed outside the drive; its log has the traceback")
        self._evaluator.world.tick()  # or the Traffic Manager's last cycle aborts on a car that is gone
        self._evaluator.traffic_manager.shut_down()

    def _options(self) -> Namespace:
        server, folder = self._episode.server, self._attempt.folder
        return Namespace(
            host=HOST,
            port=server.port,
            traffic_manager_port=server.traffic_manager_port,
            traffic_manager_seed=self._episode.traffic_seed,
            timeout=TIMEOUT_S,
            debug=0,
            record="",
            routes=str(folder / ROUTES_FILE),
            checkpoint=str(folder / CHECKPOINT_FILE),
            agent=str(self._agent_folder / MODULE_NAME),
            agent_config="",  # the hosted agent has the config, and has checked the track and the sensors
            track=None,
        )

    def _route_config(self) -> Any:
        file = self._attempt.folder / ROUTES_FILE
        route = replace(self._episode.route, town=self._episode.server.map_name)
        file.write_text(routes_xml([route]), encoding="utf-8")
        config = self._checkout.evaluator.RouteIndexer(str(file), 1, "").get_next_config()
        terms.admit_route(self._checkout, config)
        return config

    def _bind(self) -> None:
        module = self._checkout.evaluator
        terms.attach_to(self._checkout, self._episode.server)
        terms.use_ego(self._episode.server.ego_blueprint)
        EvaluatedAgent(self._agent, self._attempt.heartbeat, self._before_step).publish()
        module.validate_sensor_configuration = nothing
        around(module.LeaderboardEvaluator, "_load_and_wait_for_world", escaping)
        around(module.RouteScenario, "__init__", escaping)
        around(module.ScenarioManager, "load_scenario", escaping)
        around(module.ScenarioManager, "run_scenario", self._run_scenario)
        around(module.LeaderboardEvaluator, "_register_statistics", self._register_statistics)

    def _before_step(self) -> None:
        max_ticks = self._episode.setup.limits.max_ticks
        if max_ticks != BENCH2DRIVE.limits.max_ticks:
            self._evaluator.manager.tick_count = 0  # by which Bench2Drive applies its own cap
        if self._attempt.heartbeat.ticks == max_ticks:
            self._halted_by = Cause.TICK_CAP
        elif self._rider.recorder.interrupted:
            self._halted_by = Cause.STOPPED
        if self._halted_by:
            raise _Halt

    def _run_scenario(self, run: Callable[[Any], None], manager: Any) -> None:
        self._attempt.heartbeat.enter(Phase.SIMULATOR)
        try:
            run(manager)
        except _Halt:
            pass
        except Exception as error:
            self._conclude_after(error)
            raise
        finally:
            manager._running = False  # else carla_garage's scenario thread never ends
        escaping(self._conclude)

    def _conclude_after(self, error: Exception) -> None:
        """The evaluator may hear of an agent's crash and of its own tick cap, and of nothing else."""
        cause = error.args[0] if isinstance(error, self._checkout.evaluator.AgentError) else error
        if isinstance(cause, AgentCrashed):
            escaping(self._conclude, Cause.AGENT_CRASHED, str(cause))
        elif isinstance(cause, getattr(self._checkout.evaluator, "TickRuntimeError", ())):
            escaping(self._conclude)
        else:
            raise Escape(cause) from error

    def _conclude(self, cause: Cause | None = None, reason: str = "") -> None:
        facts = {**self._rider.facts(), **self._agent.facts()}
        result = self._rider.recorder.result(
            cause, reason=reason, sensors=self._agent.listed_sensors(), facts=facts
        )
        if result.outcome != "scored":
            raise BrokenAttempt(result.reason)
        self._result = replace(result, flags=[*result.flags, *self._agent.flags(), *traffic_flags(facts)])

    def _register_statistics(self, register: Callable[..., Any], evaluator: Any, *arguments: Any) -> Any:
        """In every fork the last argument is the failure message, and clean-up comes next."""
        message = self._halted_by.value if self._halted_by else arguments[-1]
        answer = register(evaluator, *arguments[:-1], message)
        if self._result is not None:
            statistics = evaluator.statistics_manager
            statistics.save_progress(1, 1)
            statistics.write_statistics()
            self._finish(self._result, statistics._results.checkpoint.records[0].to_json())
        return answer

    def _finish(self, result: AttemptResult, official: dict[str, Any]) -> None:
        trace, limits = read_trace(self._attempt.folder), self._episode.setup.limits
        parity = check_parity(trace, official, self._checkout.rules, limits, self._rider.heard)
        flags = [*result.flags, *parity.flags]
        self._attempt.finish(
            replace(result, official_record=official, disagreements=parity.disagreements, flags=flags)
        )
        self._rider.close()
