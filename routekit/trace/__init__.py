"""The trace: all that scoring and the reports need of one drive, readable without `carla`."""

from routekit.trace.codec import FILE_NAME
from routekit.trace.model import (
    Body,
    Cause,
    Contact,
    Control,
    Ending,
    Header,
    Lane,
    Light,
    LightState,
    Mark,
    Pose,
    RoutePoint,
    ScenarioSite,
    StopSign,
    Switch,
    Tick,
)
from routekit.trace.reader import Trace, read_trace
from routekit.trace.writer import TraceWriter

__all__ = [
    "FILE_NAME",
    "Body",
    "Cause",
    "Contact",
    "Control",
    "Ending",
    "Header",
    "Lane",
    "Light",
    "LightState",
    "Mark",
    "Pose",
    "RoutePoint",
    "ScenarioSite",
    "StopSign",
    "Switch",
    "Tick",
    "Trace",
    "TraceWriter",
    "read_trace",
]
