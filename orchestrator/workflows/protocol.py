"""Registers a study's design before its first episode."""

import logging
from collections.abc import Iterable, Mapping

from orchestrator.analysis.planning import learn_from
from orchestrator.analysis.sizing import register, what_it_can_detect
from orchestrator.config.design import Assumptions, Design, StudyShape
from orchestrator.config.schema import Config
from orchestrator.report.wording import routes_left_out
from orchestrator.results.registration import EarlierResults, Registration, RouteSeed
from orchestrator.study.folder import StudyFolder
from orchestrator.study.identity import refuse_changes
from orchestrator.study.manifest import Manifest
from orchestrator.study.results import has_stored_scores, read_comparison
from routekit.errors import InputError

LOCKED = ("question", "estimand", "margin_ds", "target_ds", "stopping")

log = logging.getLogger(__name__)


def assumptions_for(design: Design) -> tuple[Assumptions, str]:
    """The planning assumptions, and a sentence on where they come from.

    Each is taken from the design, else from its pilot study, else from the defaults.
    """
    if design.pilot is None:
        return design.assumptions(Assumptions()), "A pilot study of your agent would give its own figures."
    pilot = read_comparison(StudyFolder(design.pilot))
    warning = " It ran on the stand-in, so they do not hold for CARLA." * (pilot.simulator == "standin")
    origin = f"Figures that you did not set come from {design.pilot}, as far as it shows them.{warning}"
    return design.assumptions(learn_from(pilot, Assumptions())), origin


def shape_of(config: Config) -> StudyShape:
    return StudyShape(len(config.agents), len(config.engine))


def draft(
    config: Config,
    route_hashes: Mapping[str, str],
    sites: Mapping[str, str] | None = None,
    earlier: EarlierResults | None = None,
    reused: Iterable[RouteSeed] | None = None,
) -> Registration:
    """The registration of the config's design on these routes.

    Raises InputError if the design cannot reach its target, or exceeds its budget. Reused episodes cost nothing, so
    the budget of a study with `reuse` is checked only once `reused` lists them.
    """
    assumptions, _ = assumptions_for(config.design)
    design = config.design
    if config.reuse and reused is None:
        design = design.model_copy(update={"budget_gpu_hours": None})
    return register(
        design,
        assumptions,
        shape_of(config),
        route_hashes,
        config.seeds,
        config.reruns,
        config.attempts,
        sites,
        earlier,
        reused or (),
    )


def stored_registration(config: Config, study: StudyFolder, resumed: bool) -> Registration | None:
    """The registration that binds the study once it has a score. None if it needs a new one."""
    if not resumed and has_stored_scores(study):
        raise InputError(
            f"{study.folder}: its episodes were removed, and driving them again would replace its stored scores. "
            "Restore `episodes` to resume it, or give another --out."
        )
    stored = Registration.read(study.folder) if resumed else None
    if stored is None:
        return None
    design = config.design.model_copy(update={"question": config.design.question or stored.question})
    before, now = ({f"design.{key}": getattr(of, key) for key in LOCKED} for of in (stored, design))
    refuse_changes(study.folder, before, now, whole=True)
    return stored


def say_what_it_can_detect(manifest: Manifest, registration: Registration) -> None:
    if len(manifest.arms) > 1:
        log.info(what_it_can_detect(registration))
    for source in registration.earlier_data:
        if source.routes_left_out:
            log.warning(routes_left_out(source.routes_left_out, source.study))
    seeds = registration.looks[-1].seeds
    if any(seed >= seeds for _, seed, _ in manifest.route_seeds):
        log.info(
            f"The study registered --seeds {seeds}, so the further ones will be reported apart, as exploratory."
        )
