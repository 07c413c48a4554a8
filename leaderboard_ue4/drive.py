"""The evaluator drives one route; the study's traffic and our recorder are nodes of its behaviour tree."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from typing import Any, Callable

from leaderboard_ue4.agent import MODULE_NAME, EvaluatedAgent
from leaderboard_ue4.checkout import Checkout
from leaderboard_ue4.escape import Escape, escaping
from leaderboard_ue4.parity import check_parity
from leaderboard_ue4.patches import patch_evaluator
from leaderboard_ue4.scenario_hooks import ScenarioHooks
from routekit.agents.hosting.agent import HostedAgent
from routekit.agents.hosting.faults import AgentCrashed
from routekit.agents.hosting.loading import LoadedAgent
from routekit.episode.entry_point import AttemptFolder
from routekit.episode.file import EpisodeFile
from routekit.episode.heartbeat import Phase
from routekit.episode.result import AttemptResult
from routekit.errors import BrokenAttempt
from routekit.mirror.crossing import Mirror
from routekit.routes.route_xml import routes_xml
from routekit.trace import Cause, read_trace
from routekit.world.client import HOST, TIMEOUT_S
from routekit.world.traffic import traffic_flags

ROUTES_FILE = "route.xml"
CHECKPOINT_FILE = "official.json"


class _Halt(BaseException):
    """Leaves the evaluator's loop as Bench2Drive's tick cap does: after a tick, before the agent's step."""


class EvaluatorDrive:
    def __init__(
        self,
        checkout: Checkout,
        loaded: LoadedAgent,
        episode: EpisodeFile,
        attempt: AttemptFolder,
        mirror: Mirror,
    ) -> None:
        self._mirror = mirror
        self._checkout, self._episode, self._attempt = checkout, episode, attempt
        self._agent = HostedAgent(loaded, episode, attempt.folder)
        self._agent_folder = loaded.file.parent
        self._hooks = ScenarioHooks(checkout, episode, attempt)
        self._result: AttemptResult | None = None
        self._halted_by: Cause | None = None
        self._evaluator: Any = None

    def run(self) -> None:
        """Drive the route.

        Only the evaluator's method for one route is called, as forks kill processes in its `run`.
        """
        module, options = self._checkout.evaluator, self._options()
        self._mirror.start(self._episode)
        patch_evaluator(
            self._checkout, self._episode, self._hooks, self._run_scenario, self._register_statistics
        )
        EvaluatedAgent(self._agent, self._attempt.heartbeat, self._before_step, self._mirror).publish()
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
        """An option that only this fork has, such as SparseDriveV2's `gpu_rank`, keeps its default."""
        server, folder = self._episode.server, self._attempt.folder
        ours = Namespace(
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
        return Namespace(**{**self._checkout.option_defaults(), **vars(ours)})

    def _route_config(self) -> Any:
        file = self._attempt.folder / ROUTES_FILE
        route = replace(self._episode.route, town=self._episode.server.map_name)
        file.write_text(routes_xml([route]), encoding="utf-8")
        return self._checkout.evaluator.RouteIndexer(str(file), 1, "").get_next_config()

    def _before_step(self) -> None:
        if self._attempt.heartbeat.ticks == self._episode.setup.limits.max_ticks:
            self._halted_by = Cause.TICK_CAP
        elif self._hooks.recorder.interrupted:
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
        if self._hooks.recorder.stalled:
            self._halted_by = Cause.STALLED
        escaping(self._conclude)

    def _conclude_after(self, error: Exception) -> None:
        """An agent's crash and the evaluator's own tick cap are scored. Any other failure escapes."""
        cause = error.args[0] if isinstance(error, self._checkout.evaluator.AgentError) else error
        if isinstance(cause, AgentCrashed):
            escaping(self._conclude, Cause.AGENT_CRASHED, str(cause))
        elif isinstance(cause, getattr(self._checkout.evaluator, "TickRuntimeError", ())):
            escaping(self._conclude)
        else:
            raise Escape(cause) from error

    def _conclude(self, cause: Cause | None = None, reason: str = "") -> None:
        facts = {**self._hooks.facts(), **self._agent.facts(), **self._mirror.finish()}
        result = self._hooks.recorder.result(
            cause, reason=reason, sensors=self._agent.listed_sensors(), facts=facts
        )
        if result.outcome != "scored":
            raise BrokenAttempt(result.reason)
        self._result = replace(result, flags=[*result.flags, *self._agent.flags(), *traffic_flags(facts)])

    def _register_statistics(self, register: Callable[..., Any], evaluator: Any, *arguments: Any) -> Any:
        """Let the evaluator write its record, and compare that with ours.

        Its last argument is the failure message.
        """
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
        parity = check_parity(
            trace, official, self._checkout.rules, limits, self._hooks.collisions, self._hooks.ending_rules
        )
        flags = [*result.flags, *parity.flags, *self._checkout.flags()]
        self._attempt.finish(
            replace(result, official_record=official, disagreements=parity.disagreements, flags=flags)
        )
        self._hooks.close()
