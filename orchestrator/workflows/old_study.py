"""A study that 0.1.0 wrote. It has no record of its agent's inputs, so no episode can be added to it."""

from collections.abc import Iterator
from pathlib import Path

from orchestrator.analysis.looks import interim_status
from orchestrator.config.agent import agent_config_paths
from orchestrator.config.schema import Config
from orchestrator.results.registration import Registration
from orchestrator.results.settings import STALL_KEY
from orchestrator.study.folder import StudyFolder
from orchestrator.study.identity import refuse_changes, shipped_profile_keys
from orchestrator.study.manifest import Identity, Manifest
from orchestrator.study.results import read_comparison
from routekit.errors import InputError
from routekit.files import file_hash


def require_finished(config: Config, study: StudyFolder, identity: Identity, retry_missing: bool) -> None:
    """Raises InputError unless the study is finished and the command asks for no other episode."""
    manifest = study.manifest()
    now = identity | dict(_file_hashes(config, manifest))
    comparable = {*manifest.identity, STALL_KEY} - shipped_profile_keys(manifest)
    known = {key: value for key, value in now.items() if key in comparable or key.startswith("agent.")}
    refuse_changes(study.folder, manifest.identity, known, whole=False)
    asked = config.model_dump(mode="json")
    if not _is_finished(study, manifest, config.attempts, retry_missing):
        cause = "is unfinished"
    elif any(asked[key] != manifest.config[key] for key in ("route_ids", "seeds", "reruns")):
        cause = "has other routes, seeds or reruns than you ask for"
    else:
        return
    raise InputError(
        f"{study.folder} {cause}. It was begun by carla-orchestrator 0.1.0, whose episodes are not comparable "
        "with this release's. Finish it with 0.1.0, or give another --out to start a new study."
    )


def _is_finished(study: StudyFolder, manifest: Manifest, attempts: int, retry_missing: bool) -> bool:
    histories = map(study.attempts.history, manifest.episodes)
    if not all(each.scored or (each.is_settled(attempts) and not retry_missing) for each in histories):
        return False
    registration = Registration.read(study.folder)
    if registration is None or registration.stopping == "fixed":
        return True
    return interim_status(read_comparison(study), registration).stop is not None


def _file_hashes(config: Config, manifest: Manifest) -> Iterator[tuple[str, str]]:
    """Today's hashes of the files that 0.1.0 hashed, under its keys."""
    agent = next(iter(config.agents.values()))
    named = [
        file
        for path in agent_config_paths(agent)
        for file in (sorted(path.iterdir()) if path.is_dir() else [path])
    ]
    files = {f"the file {file.name}": file for file in reversed(named)}
    for key in manifest.identity:
        file = (
            Path(agent.file).parent / key.removeprefix("the agent's ")
            if key.startswith("the agent's ")
            else files.get(key)
        )
        if file and file.is_file():
            yield key, file_hash(file)
