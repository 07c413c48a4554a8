"""Goes through all that a run of this config would need, and stops where a run would."""

import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from orchestrator.config.arms import Arm
from orchestrator.config.resolving import resolve_engines
from orchestrator.config.schema import Config
from orchestrator.errors import Unavailable
from orchestrator.routes.configured import has_scenarios, read_engine_routes, selected_routes
from orchestrator.study.folder import StudyFolder, new_folder
from orchestrator.supervision import server_facts
from orchestrator.workflows.doctor.agents import agent_checks
from orchestrator.workflows.doctor.bug_report import write_bug_report
from orchestrator.workflows.doctor.check import Check, failure
from orchestrator.workflows.doctor.engines import engine_checks, pair_checks
from orchestrator.workflows.doctor.node import node_checks
from orchestrator.workflows.runner import Runner, arms_of, open_runner, with_simulator_found
from routekit.agents import BUILT_IN
from routekit.errors import InputError

REMEDIES = {
    "checkouts": "correct the config or the variable named there",
    "routes": "correct the route file; `orchestrator routes check` tells more",
    "runtime": "build or name the images or the release, as said there",
    "agent": "fix that in the environment that runs the agent",
    "servers": "follow that advice, and read the log if one is named",
}
MARKS = {"ok": "ok  ", "note": "note", "failed": "FAIL"}
COLUMNS, INDENT = 120, " " * 21


class Checklist:
    def __init__(self, config: Config, out: Path) -> None:
        self._config, self._out = config, out
        self._folder = new_folder("doctor", out)
        self._step = ""
        self._scenarios = False
        self._standin = not config.real
        self._findings: dict[str, dict[str, Any]] = {}
        self._checks: list[Check] = []

    def checks(self) -> Iterator[Check]:
        """Yield each check as soon as it is done, since a real server can take minutes."""
        for check in self._all_checks():
            self._checks.append(check)
            yield check

    @property
    def passed(self) -> bool:
        return all(check.status != "failed" for check in self._checks)

    def report(self) -> dict[str, Any]:
        return {
            "passed": self.passed,
            "simulator": "standin" if self._standin else "carla",
            "checks": [asdict(check) for check in self._checks],
            "findings": self._findings,
        }

    def save(self) -> Path:
        """Write the file for a bug report, and give its path."""
        return write_bug_report(self._config, self.report(), self._folder)

    def verdict(self) -> str:
        if not self.passed:
            return "Not ready: fix what failed, then run this again."
        if self._standin:
            return "Ready for the stand-in. These findings say nothing of a real CARLA server."
        return "Ready. Next: orchestrator smoke"

    def _all_checks(self) -> Iterator[Check]:
        try:
            self._step = "servers"
            self._config = with_simulator_found(self._config)
            self._standin = not self._config.real
            yield from node_checks(self._config, self._out)
            self._step = "checkouts"
            engines = resolve_engines(self._config)
            self._step = "routes"  # the arms depend on them, and a fault in them is not the checkouts'
            selection = self._config.route_selection
            self._scenarios = has_scenarios(selected_routes(engines, selection), selection)
            self._step = "checkouts"
            arms = arms_of(self._config)
            if checkouts := next(iter(arms.values())).setup.checkouts:
                yield Check("checkouts", "ok", ", ".join(asdict(checkouts).values()))
            agents = {arm.agent_name: arm for arm in arms.values() if arm.agent.file not in BUILT_IN}
            for name, arm in agents.items():
                yield from agent_checks(arm, f"{name} " if len(self._config.agents) > 1 else "")
            self._step = "routes"
            routes = read_engine_routes(arms.values(), selection)
            counts = (f"{len(engine.routes)} in {engine.source}" for engine in routes)
            yield Check("routes", "ok", "; ".join(dict.fromkeys(counts)))
            if self.passed:
                yield from self._slot_checks(arms, {engine.name: engine.routes[0].town for engine in routes})
        except (InputError, Unavailable) as error:
            yield failure(self._step, error, REMEDIES[self._step])

    def _slot_checks(self, arms: Mapping[str, Arm], towns: Mapping[str, str]) -> Iterator[Check]:
        self._step = "runtime"
        with open_runner(self._config.execution, arms, StudyFolder(self._folder)) as runner:
            for engine, digests in runner.digests.items():
                if digests:
                    shown = (f"{key} {digest[:19]}" for key, digest in digests.items())
                    yield Check(f"{engine} images", "ok", ", ".join(shown))
            self._step = "agent"
            for name, facts in runner.check_imports()[0].items():
                yield Check(f"{name} agent", "ok", f"imports, with the {facts['client']} client")
                if "render_client" in facts:
                    yield Check(f"{name} renderer", "ok", f"starts, with the {facts['render_client']} client")
            self._step = "servers"
            # One arm for each engine, in turn. Each ends its server, since one may fill the card.
            for arm in list(arms.values())[: len(towns)]:
                yield from self._server_checks(runner, arm, towns[arm.engine.name])
        baseline, *others = self._findings or [""]
        for name in others:
            for check in pair_checks(self._findings[baseline], self._findings[name]):
                pair = "both" if len(others) == 1 else f"{baseline} and {name}:"
                yield replace(check, name=check.name.replace("both", pair))

    def _server_checks(self, runner: Runner, arm: Arm, town: str) -> Iterator[Check]:
        """A crossed engine's two servers start together, and each is then tried like a plain engine's."""
        sides = _sides(arm)
        answers = runner.scheduler.query_facts({arm.name: (town,)})[arm.name]
        for side, (_, renders), said in zip(sides, arm.servers, answers, strict=True):
            self._standin |= said.standin
            server_facts.check_server(side.engine, said, self._scenarios and arm.setup.match_models)
            server_facts.maps_of(side.engine, said, [town])
            kind = "the stand-in" if said.standin else "CARLA"
            proof = "answers" if side.engine.server_address else "starts"
            proof += " and renders" if renders else " and ticks"
            yield Check(f"{side.name} server", "ok", f"{kind} {said.version} {proof}, and has {town}")
            detail = f"{len(said.blueprints)}, with {side.engine.profile.ego} and the traffic's cars"
            yield Check(f"{side.name} blueprints", "ok", detail)
        findings = runner.scheduler.inspect({arm.name: town})[arm.name]
        for side, said, found in zip(sides, answers, findings, strict=True):
            self._findings[side.name] = {**found, "towns": said.towns, "blueprints": said.blueprints}
            yield from engine_checks(side, found)


def _sides(arm: Arm) -> list[Arm]:
    """The arm as each of its servers sees it, on that server's plain engine."""
    if not arm.engine.crossed:
        return [arm]
    return [
        replace(arm, name=f"{arm.name} world", engine=arm.engine.world),
        replace(arm, name=f"{arm.name} sensors", engine=arm.engine.sensors),
    ]


def describe(check: Check) -> list[str]:
    """A long list of values is wrapped. A note or a failure stays on one line, so that it can be searched for."""
    line = f"{MARKS[check.status]} {check.name:<15} {check.detail}"
    if check.status == "ok":
        return textwrap.wrap(
            line, COLUMNS, subsequent_indent=INDENT, break_long_words=False, break_on_hyphens=False
        )
    return [line, *([f"{INDENT}Remedy: {check.remedy}"] if check.remedy else [])]
