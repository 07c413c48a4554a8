"""Which config a run uses: the one that it is given, or the one that its study stores."""

import logging
from collections.abc import Mapping
from pathlib import Path

from orchestrator.config.loading import (
    DEFAULT_FILE,
    config_file_in_use,
    given_options,
    load_config_to_drive,
    make_config,
)
from orchestrator.config.schema import Config
from orchestrator.config.yaml_file import expand_home
from orchestrator.study import FORMAT, MANIFEST
from orchestrator.study.folder import StudyFolder
from orchestrator.study.manifest import ConfigFile, Manifest
from routekit.errors import InputError
from routekit.files import file_hash

# Any other option describes a study afresh.
AMENDMENTS = {"out", "slots", "seeds", "reruns", "server", "overrides"}

log = logging.getLogger(__name__)


def config_of_run(file: Path | None, options: Mapping[str, object]) -> tuple[Config, ConfigFile | None]:
    """The run's config, and the file that it first came from.

    With only `out` and AMENDMENTS, that is the study's stored config, unless it came from ./orchestrator.yaml and
    that file has been edited since. `file` may also be a study's folder.
    """
    given = given_options(options)
    study = StudyFolder(expand_home(given["out"])) if "out" in given else None
    manifest = study.manifest() if study and study.exists else None
    if study and manifest and manifest.redrive_of:
        raise InputError(
            f"{study.folder} holds a redrive; to resume its study, give --out {manifest.redrive_of}"
        )
    if file and (model := StudyFolder(expand_home(file))).exists:
        return _config_like(model, given), None
    if study and manifest and file is None and given.keys() <= AMENDMENTS and _has_current_config(manifest):
        log.info(f"Using the config that {study.folder} stores.")
        return make_config(manifest.config, study.folder / MANIFEST, given), manifest.config_file
    config, file = load_config_to_drive(file, given), config_file_in_use(file)
    return config, ConfigFile(str(file.resolve()), file_hash(file)) if file else None


def _config_like(study: StudyFolder, given: Mapping[str, object]) -> Config:
    """The study's stored config, for a new study: without its folder, its servers or the episodes that it reused."""
    manifest = study.manifest()
    if manifest.format != FORMAT:
        raise InputError(
            f"--config {study.folder}: an earlier release made this study; give the config file that it was run with"
        )
    # Its choice of routes was among those of its own route file.
    own = {"out", "reuse", *(("route_ids", "towns") if "routes" in given else ())}
    stored = {key: value for key, value in manifest.config_without_servers.items() if key not in own}
    config = make_config(stored, study.folder / MANIFEST, given)
    say_which_servers_are_launched(manifest, config)
    return config


def say_which_servers_are_launched(manifest: Manifest, config: Config) -> None:
    """Those that the user had started for the study, and has not named this time."""
    for name, address in manifest.running_servers.items():
        if name in config.plain_engines and name not in config.running_servers:
            log.info(
                f"The study drove {name} on your server at {address}. This launches its own; "
                f"to use yours, give --server {name}={address}."
            )


def _has_current_config(manifest: Manifest) -> bool:
    """False for an earlier format, and if the config came from ./orchestrator.yaml and that has been edited."""
    stored, default = manifest.config_file, DEFAULT_FILE.resolve()
    is_edited = (
        stored and Path(stored.path) == default and default.is_file() and stored.hash != file_hash(default)
    )
    return manifest.format == FORMAT and not is_edited
