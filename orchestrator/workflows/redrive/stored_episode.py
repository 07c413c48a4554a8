"""The episode that a redrive is asked for, and the arm and route that drive it as the study did."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from orchestrator.config.arms import Arm
from orchestrator.config.loading import given_options, make_config
from orchestrator.config.schema import Config
from orchestrator.results.episodes import Episode
from orchestrator.routes.configured import read_engine_routes
from orchestrator.routes.route_plan import plan_routes
from orchestrator.study import MANIFEST
from orchestrator.study.attempts import AttemptHistory
from orchestrator.study.folder import StudyFolder
from orchestrator.study.manifest import ArmRecord, Manifest
from orchestrator.supervision.task import Task, tasks_for
from orchestrator.workflows.resuming import say_which_servers_are_launched
from orchestrator.workflows.runner import arms_of
from orchestrator.workflows.stored_settings import stored_settings
from routekit.episode.file import FILE_NAME as EPISODE_FILE
from routekit.episode.file import EpisodeFile
from routekit.errors import InputError
from routekit.routes.opendrive import read_opendrive
from routekit.trace import FILE_NAME as TRACE_FILE

REDRIVE_ARM = "redrive"
CHOICES_SHOWN = 20

Choice = TypeVar("Choice", str, int)


@dataclass(frozen=True)
class StoredEpisode:
    study: StudyFolder
    manifest: Manifest
    arm: ArmRecord
    episode: Episode
    history: AttemptHistory

    @property
    def attempt(self) -> Path | None:
        """The one to compare with: the scored one, or else the last that left a trace."""
        if self.history.scored:
            return self.history.scored[0]
        return _last_with(TRACE_FILE, self.history)

    @property
    def episode_file(self) -> EpisodeFile | None:
        """The episode file of the last attempt that has one."""
        return _episode_file(self.history)


def choose_episode(
    study: StudyFolder, arm: str | None, route_id: str | None, seed: int | None, rerun: int
) -> StoredEpisode:
    """Raises InputError, with the choices, for a value that is wrong, or is absent where there are several."""
    manifest = study.manifest()
    if manifest.redrive_of:
        raise InputError(f"{study.folder} holds a redrive; give its study, {manifest.redrive_of}")
    arms = {record.name: record for record in manifest.arms}
    arm = _chosen(study, "arm", arm, arms)
    route_id = _chosen(study, "route", route_id, (each.route_id for each in manifest.route_seeds))
    of_route = [each for each in manifest.route_seeds if each.route_id == route_id]
    seed = _chosen(study, "seed", seed, (each.seed for each in of_route))
    rerun = _chosen(study, "rerun", rerun, (each.repeat for each in of_route if each.seed == seed))
    episode = Episode(arm, route_id, seed, rerun)
    return StoredEpisode(study, manifest, arms[arm], episode, study.attempts.history(episode))


def _chosen(study: StudyFolder, option: str, given: Choice | None, values: Iterable[Choice]) -> Choice:
    choices = list(dict.fromkeys(values))
    if given is None and len(choices) == 1:
        return choices[0]
    if given is not None and given in choices:
        return given
    shown = ", ".join(map(str, choices[:CHOICES_SHOWN]))
    shown += f" and {len(choices) - CHOICES_SHOWN} more" if choices[CHOICES_SHOWN:] else ""
    cause = f"has several {option}s" if given is None else f"has no episode with {option} {given}"
    raise InputError(f"{study.folder} {cause}; give --{option} with one of {shown}")


def arm_and_task(stored: StoredEpisode, settings: Mapping[str, object]) -> tuple[Config, Arm, Task]:
    """The stored arm and route, changed by `settings`. The arm is named REDRIVE_ARM."""
    config = _config(stored, given_options(settings))
    arm, *others = arms_of(config).values()
    if others:
        raise InputError("a redrive has one agent on one engine; give each of those options once")
    say_which_servers_are_launched(stored.manifest, config)
    arm = replace(arm, name=REDRIVE_ARM)
    return config, arm, _task(stored, config, arm)


def _config(stored: StoredEpisode, options: Mapping[str, Any]) -> Config:
    """A config of this arm alone, so that the files of the study's other agents and engines need not exist."""
    manifest, record = stored.manifest, stored.arm
    histories = map(stored.study.attempts.history, (stored.episode, *manifest.episodes))
    episode_file = next(filter(None, map(_episode_file, histories)), None)
    data = stored_settings(stored.study, manifest, episode_file.setup.checkouts if episode_file else None)
    agent, engine = data.pop("agents")[record.agent], data["engines"][record.engine]
    needed = (record.engine, engine.get("world"), engine.get("sensors"))
    # `--agent FILE` takes its other settings from `agent`, and `--set agents.NAME.KEY` needs the name.
    data |= {"agent": {**agent, "file": None}} if "agent" in options else {"agents": {record.agent: agent}}
    data |= {
        "engine": record.engine,
        "engines": {name: section for name, section in data["engines"].items() if name in needed},
        "routes": engine["routes"],
        "harness": record.harness,
        "matching_models": manifest.settings.matching_models,
        "simulator": manifest.identity["simulator"],
        "runtime": "docker" if data["runtime"] == "compose" else data["runtime"],
        "slurm": None,
        "slots": 1,
    }
    return make_config(data, stored.study.folder / MANIFEST, options)


def _task(stored: StoredEpisode, config: Config, arm: Arm) -> Task:
    """The task with the stored route. That is planned again only if none is stored, or more is to be dropped."""
    episode, selection = stored.episode._replace(arm=arm.name), config.route_selection
    drops_more = selection.drop_kinds or any(
        getattr(selection, key) != stored.manifest.config[key] for key in ("drop_scenarios", "drop_weather")
    )
    if not drops_more and (episode_file := stored.episode_file):
        return Task(episode, episode_file.route, episode_file.dense_route)
    [routes] = read_engine_routes([arm], replace(selection, ids=(episode.route_id,)))
    town = routes.routes[0].town
    opendrive = read_opendrive(stored.study.folder / "maps" / stored.arm.engine / f"{town}.xodr")
    plan = plan_routes(
        [routes],
        {arm.engine.name: {town: opendrive}},
        drop_scenarios=selection.drop_scenarios,
        drop_weather=selection.drop_weather,
    )
    return tasks_for(plan, {arm.name: arm}, [episode])[0]


def _last_with(name: str, history: AttemptHistory) -> Path | None:
    return next((folder for folder, _ in reversed(history.attempts) if (folder / name).exists()), None)


def _episode_file(history: AttemptHistory) -> EpisodeFile | None:
    folder = _last_with(EPISODE_FILE, history)
    try:
        return EpisodeFile.read(folder) if folder else None
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise InputError(
            f"{folder}/{EPISODE_FILE} is damaged; restore it from a copy, or delete it"
        ) from error
