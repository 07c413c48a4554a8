"""Which config a run uses: the one that it is given, or the one that its study stores."""

import logging
from collections.abc import Mapping
from pathlib import Path

from orchestrator.config.loading import (
    DEFAULT_FILE,
    config_file_in_use,
    given_options,
    load_config,
    make_config,
)
from orchestrator.config.schema import Config
from orchestrator.config.yaml_file import expand_home
from orchestrator.study import FORMAT, MANIFEST
from orchestrator.study.folder import StudyFolder
from orchestrator.study.manifest import ConfigFile
from routekit.errors import InputError
from routekit.files import file_hash

AMENDMENTS = {
    "out",
    "slots",
    "seeds",
    "reruns",
    "server",
    "overrides",
}  # other options describe a study afresh

log = logging.getLogger(__name__)


def config_of_run(file: Path | None, options: Mapping[str, object]) -> tuple[Config, ConfigFile | None]:
    """The run's config, and the file that it first came from.

    With only `out` and AMENDMENTS, that is the study's stored config, unless it came from ./orchestrator.yaml and
    that file has been edited since. `file` may also be a study's folder.
    """
    given = given_options(options)
    if file and (model := StudyFolder(expand_home(file))).exists:
        return _config_like(model, given), None
    out = given.get("out")
    if file is None and out and given.keys() <= AMENDMENTS:
        study = StudyFolder(expand_home(out))
        manifest = study.manifest() if study.exists else None
        if manifest and manifest.format == FORMAT and not _is_edited_default(manifest.config_file):
            log.info(f"Using the config that {study.folder} stores.")
            return make_config(manifest.config, study.folder / MANIFEST, given), manifest.config_file
    config, file = load_config(file, given), config_file_in_use(file)
    return config, ConfigFile(str(file.resolve()), file_hash(file)) if file else None


def _config_like(study: StudyFolder, given: Mapping[str, object]) -> Config:
    """The study's stored config, for a new study: without its folder, and without the episodes that it reused."""
    manifest = study.manifest()
    if manifest.format != FORMAT:
        raise InputError(
            f"--config {study.folder}: an earlier release made this study; give the config file that it was run with"
        )
    # Its choice of routes was among those of its own route file.
    own = {"out", "reuse", *(("route_ids", "towns") if "routes" in given else ())}
    stored = {key: value for key, value in manifest.config.items() if key not in own}
    return make_config(stored, study.folder / MANIFEST, given)


def _is_edited_default(stored: ConfigFile | None) -> bool:
    is_default = stored is not None and DEFAULT_FILE.is_file() and Path(stored.path) == DEFAULT_FILE.resolve()
    return is_default and stored != (str(DEFAULT_FILE.resolve()), file_hash(DEFAULT_FILE))
