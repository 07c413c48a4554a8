"""`routes generate --scenarios`: places the kinds, and has the checkout's own classes build each on the stand-in."""

import functools
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from orchestrator.config.checkouts import HOW_TO_NAME_CHECKOUTS, find_checkouts
from orchestrator.config.engines import EngineProfile
from orchestrator.config.resolving import named_config, resolve_engine
from orchestrator.errors import Unavailable
from orchestrator.routes.matching import MatchedRoute
from orchestrator.routes.placing.scenario_set import ScenarioSetSpec, generate_scenario_set
from orchestrator.routes.scenario_kinds import near_spelling, published_kinds
from orchestrator.routes.sets import RouteSet
from orchestrator.runtimes.process import IN_PRIVATE_NETWORK, namespaces_allowed
from orchestrator.supervision.server import PORTS_PER_SERVER, PRIVATE_PORT, free_ports, last_line
from routekit.episode.file import Agent, EpisodeFile, ServerInfo, Setup
from routekit.episode.result import AttemptResult
from routekit.errors import InputError
from routekit.planner import Planner
from routekit.routes.scenario_classes import checkout_kinds
from routekit.rules import LEADERBOARD_2_0

TOWN = "Town"  # the map's name on the stand-in, whatever the routes call it
PACKAGES = Path(__file__).parents[2]


class ScenarioRoutes:
    """Generates scenario routes.

    The constructor checks kinds and checkouts, so it can run before any server starts.
    """

    def __init__(self, wanted: str, engines: Sequence[str] | None, config_file: Path | None) -> None:
        """Without `engines`, scenarios are built on the profile of 0.9.15, which can play every kind."""
        every = wanted.strip().lower() == "all"
        self.kinds = tuple(sorted(published_kinds())) if every else parse_kinds(wanted)
        config = named_config(config_file, {"engine": engines})
        known = {name: resolve_engine(config, name) for name in (*config.engine, *config.known_engines)}
        names = config.engine if engines else ["ue4"]
        self._profiles = {name: known[name].profile for name in names}
        checkouts = find_checkouts(config.checkouts, list(known.values()), None)
        if checkouts is None:
            raise InputError(
                f"--scenarios: each place is tried with your own scenario_runner's classes. {HOW_TO_NAME_CHECKOUTS}"
            )
        self._checkouts = checkouts
        self._unplayable = {kind: reason for kind in self.kinds if (reason := self._why_unplayable(kind))}
        if self._unplayable and not every:
            kind, reason = next(iter(self._unplayable.items()))
            raise InputError(f"--scenarios: {kind}: {reason}; leave it out")

    def generate(self, town: str, planners: Mapping[str, Planner], seed: int, count: int | None) -> RouteSet:
        build = functools.partial(self.build, next(iter(planners.values())).opendrive)
        return generate_scenario_set(
            ScenarioSetSpec(town, self.kinds, seed, count), planners, build, self._unplayable
        )

    def _why_unplayable(self, kind: str) -> str | None:
        row = published_kinds()[kind]
        if kind not in checkout_kinds(Path(self._checkouts.scenario_runner)):
            return (
                "only Bench2Drive's scenario_runner has it"
                if row.bench2drive
                else "the checkout has no such class"
            )
        for name, profile in self._profiles.items():
            if lacking := [group for group in row.models if not profile.substitutions.get(group)]:
                return f"{name} (CARLA {profile.version}) has no {lacking[0]}"
        return None

    def build(self, opendrive: str, pairs: Sequence[MatchedRoute]) -> list[str | None]:
        """For each route, why its scenario cannot be built on one of the engines' profiles, or None."""
        by_engine = [self._build_on(profile, opendrive, pairs) for profile in self._profiles.values()]
        return [next(filter(None, causes), None) for causes in zip(*by_engine, strict=True)]

    def _build_on(
        self, profile: EngineProfile, opendrive: str, pairs: Sequence[MatchedRoute]
    ) -> list[str | None]:
        private = namespaces_allowed()
        port = PRIVATE_PORT if private else free_ports()
        server = ServerInfo(
            port,
            port + PORTS_PER_SERVER - 1,
            private,
            TOWN,
            profile.ego,
            profile.traffic,
            profile.substitutions,
        )
        rules = LEADERBOARD_2_0
        setup = Setup(
            Agent("reference"), self._checkouts, "none", rules.name, rules.limits, match_models=True
        )
        with tempfile.TemporaryDirectory(prefix="scenario-builds-") as scratch:
            folders = [Path(scratch, f"{number:06}") for number in range(len(pairs))]
            for folder, pair in zip(folders, pairs, strict=True):
                EpisodeFile(setup, server, pair.baseline.route, pair.baseline.dense, 0).write(folder)
            Path(scratch, f"{TOWN}.xodr").write_text(opendrive, encoding="utf-8")
            _run_builder(Path(scratch), profile, server)
            return [failure.reason if failure else None for failure in map(AttemptResult.read, folders)]


def parse_kinds(text: str) -> tuple[str, ...]:
    """The published kinds in a comma-separated list, in any letter case. Raises InputError for an unknown one."""
    known, kinds = {name.lower(): name for name in published_kinds()}, set()
    for word in text.replace(",", " ").split() or [text]:
        if word.lower() not in known:
            meant = near_spelling(word, published_kinds())
            remedy = (
                f"did you mean {meant}?"
                if meant
                else f"give `all`, or some of {', '.join(published_kinds())}"
            )
            raise InputError(f"--scenarios: there is no kind {word!r:.60}; {remedy}")
        kinds.add(known[word.lower()])
    return tuple(sorted(kinds))


def _run_builder(folder: Path, profile: EngineProfile, server: ServerInfo) -> None:
    """Build each episode's scenario on a stand-in.

    One shell runs server and client, so they share a private network.
    """
    options = [f"--profile={profile.version}", f"--port={server.port}", f"--map={TOWN}.xodr"]
    standin = shlex.join([sys.executable, "-m", "carla_standin", *options])
    builder = shlex.join([sys.executable, "-m", "executor_ue5.build_only", str(folder)])
    script = f"exec 3< <(exec {standin}); trap 'kill $!' EXIT; read -r <&3 && {builder}"
    paths = os.pathsep.join(filter(None, [str(PACKAGES), os.environ.get("PYTHONPATH")]))
    done = subprocess.run(
        [*(IN_PRIVATE_NETWORK if server.private_network else ()), "bash", "-c", script],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": paths, "OPENBLAS_NUM_THREADS": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode == 2:
        raise InputError(f"--scenarios: {last_line(done.stderr)}. These builds run in {sys.executable}")
    if done.returncode:
        raise Unavailable(f"the scenarios could not be built on the stand-in: {last_line(done.stderr)}")
