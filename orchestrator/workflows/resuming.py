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
    that file has been edited since.
    """
    given = given_options(options)
    out = given.get("out")
    if file is None and out and given.keys() <= AMENDMENTS:
        study = StudyFolder(expand_home(out))
        manifest = study.manifest() if study.exists else None
        if manifest and manifest.format == FORMAT and not _is_edited_default(manifest.config_file):
            log.info(f"Using the config that {study.folder} stores.")
            return make_config(manifest.config, study.folder / MANIFEST, given), manifest.config_file
    config, file = load_config(file, given), config_file_in_use(file)
    return config, ConfigFile(str(file.resolve()), file_hash(file)) if file else None


def _is_edited_default(stored: ConfigFile | None) -> bool:
    is_default = stored is not None and DEFAULT_FILE.is_file() and Path(stored.path) == DEFAULT_FILE.resolve()
    return is_default and stored != (str(DEFAULT_FILE.resolve()), file_hash(DEFAULT_FILE))
