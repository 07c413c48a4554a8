"""A study of a crossed engine, `mixed`: UE4's world with UE5's sensors."""

from orchestrator.study.folder import StudyFolder
from tests.orchestrator.rig import Rig

MIXED = {"world": "ue4", "sensors": "ue5"}


def crossed_rig(folder, faults=(), agent=(), **settings):
    """Its agent has a camera."""
    rig = Rig(folder, faults, agent, **{"engine": "mixed", **settings})
    rig.config["agent"]["env"]["SENSORS"] = "camera"
    rig.config["engines"]["mixed"] = dict(MIXED)
    return rig


def arm_facts(rig, arm="mixed"):
    return next(each.facts for each in StudyFolder(rig.study).manifest().arms if each.name == arm)
