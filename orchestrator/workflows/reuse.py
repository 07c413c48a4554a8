"""`run --reuse`: opens the earlier studies, copies the episodes that the new one can use, and logs what it took."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

from orchestrator.config.arms import Arm
from orchestrator.config.schema import Config
from orchestrator.errors import Unavailable
from orchestrator.plural import count
from orchestrator.results.registration import Registration
from orchestrator.study import reused_attempts
from orchestrator.study.folder import StudyFolder
from orchestrator.study.inputs import StudyInputs
from orchestrator.study.manifest import Manifest
from orchestrator.study.reuse import Choice, NewStudy, Offer
from orchestrator.study.source import Source
from routekit.errors import InputError

log = logging.getLogger(__name__)


def open_sources(config: Config, study: StudyFolder, earlier: Manifest | None) -> list[Source]:
    """Open the studies in `reuse`. A resumed study opens them only if it asks for more seeds or reruns."""
    folders = list(dict.fromkeys(config.reuse))
    for folder in folders:
        if folder == study.folder:
            raise InputError(
                f"{folder} cannot reuse itself; leave --reuse out to resume it, or give a new --out"
            )
        if config.design.calibration and folder.is_relative_to(config.design.calibration):
            raise InputError(
                f"{folder} is a night of the calibration that gives the bands, so its drives would count twice; "
                "leave it out of `reuse`, or remove design.calibration"
            )
    if earlier is None:
        return list(map(Source, folders))
    if config.design.stopping == "fixed" and any(
        getattr(config, key) != earlier.config[key] for key in ("seeds", "reruns")
    ):
        return list(map(Source, folders))
    registration = Registration.read(study.folder)
    known = {each.study for each in registration.earlier_data} if registration else set()
    known |= set(map(str, _as_list(earlier.config.get("reuse"))))
    if late := next((folder for folder in folders if str(folder) not in known), None):
        raise InputError(
            f"{study.folder} was registered without the episodes of {late}. Leave that out to resume, or give "
            "another --out and reuse both studies."
        )
    return []


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def probe_sources(sources: Sequence[Source], arms: Mapping[str, Arm], inputs: StudyInputs) -> None:
    """Have each arm's harness hash the inputs of every stored agent with its file name and config.

    That happens when the harness first imports the agent, before any server starts.
    """
    for arm in arms.values():
        inputs.probe_for_reuse(
            arm,
            [
                agent.to_probe
                for source in sources
                for agent in source.agents.values()
                if (Path(agent.section["file"]).name, agent.section["config"])
                == (Path(arm.agent.file).name, arm.agent.config)
            ],
        )


def take(choice: Choice, new: NewStudy, study: StudyFolder) -> None:
    """Save the manifest and copy the attempts. Later drives must agree with the inputs that those used."""
    for offer in choice.offers:
        level = logging.INFO if choice.histories else logging.WARNING
        log.log(level, _described(offer))
    if not choice.histories:
        return
    histories = {episode: [one.stored for one in history] for episode, history in choice.histories.items()}
    try:
        gathered = reused_attempts.gather(study.attempts, histories)
    except OSError as error:
        raise Unavailable(
            f"{error.filename or study.folder} cannot be copied ({error.strerror}), so nothing was reused; "
            "repeat the command once that is fixed"
        ) from error
    study.save(new.manifest)
    inputs = StudyInputs(study.folder)
    for offer in choice.offers:
        if offer.match and (offer.scored or offer.unscored):
            offer.source.require_idle()
            agent = offer.source.agents[offer.match.name]
            inputs.adopt(new.arms[offer.arm], agent.as_inputs_today(new.inputs[offer.arm]), agent.written)
    reused_attempts.accept(study.attempts, gathered)


def _described(offer: Offer) -> str:
    if offer.match is None:
        return f"{offer.arm} takes nothing from {offer.source.folder}: {offer.why_not}."
    text = f"{offer.arm} takes {count(len(offer.scored), 'episode')} from {offer.source.folder} ({offer.match.name})"
    if offer.unscored:
        text += f", and the broken attempts of {len(offer.unscored)} with no score"
    return " ".join(
        [f"{text}.", *(f"Not taken ({number}): {reason}." for reason, number in offer.left.items())]
    )
