"""The entries of an attempt's `facts` that describe camera frames. Files are relative to the attempt's folder."""

from __future__ import annotations

from typing import TypedDict


class SavedFrame(TypedDict):
    file: str
    fault: str | None  # `blank` or `saturated`


class FirstFrame(SavedFrame):
    """A thumbnail of one camera's first frame."""

    id: str  # of the sensor


class ComparedFrames(TypedDict):
    """One tick as both servers of a crossed episode rendered it."""

    tick: int
    difference: float  # the mean absolute difference, in levels of 255
    world: str | None  # the simulating server's thumbnail, if this pair was saved
    sensors: str | None  # the rendering server's


class MirrorFacts(TypedDict, total=False):
    """What the rendering server of a crossed episode drew. `RenderedWorld.facts` lists further entries."""

    puppets: int
    lights: int
    lost: list[str]  # how the puppets look different from their originals
    pairs: list[ComparedFrames]
