"""The failures that the stand-in is told to have, and when. docs/reference/standin.md has the syntax."""

import fcntl
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from carla_standin.errors import SetupError
from carla_standin.geometry import Pose

NEAR_M = 2.0
DEFAULT_EVENT_TICK = 30  # past the evaluator's set-up and warm-up ticks
SYNTAX = "[always:]KIND[@N] [near=X,Y] [profile=VERSION]"
_NUMBER = r"-?\d+(?:\.\d*)?"
_FAULT = re.compile(
    rf"(?P<always>always:)?(?P<kind>[a-z-]+)(?:@(?P<at>\d{{1,9}}))?"
    rf"(?:\s+near=(?P<x>{_NUMBER}),(?P<y>{_NUMBER})|\s+profile=(?P<version>\S+))*"
)


class Kind(str, Enum):
    VULKAN = "vulkan"
    ROOT_USER = "root-user"
    PERMISSION_DENIED = "permission-denied"
    RENDER_TIMEOUT = "render-timeout"
    NO_STREAM = "no-stream"
    SLOW_START = "slow-start"

    SEGFAULT = "segfault"
    OUT_OF_MEMORY = "out-of-memory"
    KILLED = "killed"
    FREEZE = "freeze"
    DROPPED_FRAME = "dropped-frame"
    LATE_FRAME = "late-frame"

    BLACK_FRAMES = "black-frames"
    WHITE_FRAMES = "white-frames"
    FALL_THROUGH = "fall-through"
    GNSS_SIGN = "gnss-sign"
    PHYSICS_SLEEP = "physics-sleep"
    WEAK_STEERING = "weak-steering"
    STUBBORN_LIGHTS = "stubborn-lights"
    NO_SIGNALS = "no-signals"
    SLOW_WALKERS = "slow-walkers"
    LATE_WALKERS = "late-walkers"
    GHOST_WALKERS = "ghost-walkers"
    NO_CONSTANT_VELOCITY = "no-constant-velocity"
    STUCK_DOORS = "stuck-doors"
    SINKING_ACTORS = "sinking-actors"
    HEALTHY = "healthy"  # lets one episode of a script pass


AT_LAUNCH = {
    Kind.VULKAN,
    Kind.ROOT_USER,
    Kind.PERMISSION_DENIED,
    Kind.RENDER_TIMEOUT,
    Kind.NO_STREAM,
    Kind.SLOW_START,
}
# These happen on one tick; the other faults of an episode last to its end.
EVENTS = {Kind.SEGFAULT, Kind.OUT_OF_MEMORY, Kind.KILLED, Kind.FREEZE, Kind.DROPPED_FRAME, Kind.LATE_FRAME}


@dataclass(frozen=True)
class Fault:
    kind: Kind
    at: int | None = None  # ticks after the ego's spawn; seconds for a launch fault
    near: tuple[float, float] | None = None  # only if the ego spawns here
    version: str | None = None  # only on this profile
    always: bool = False

    def strikes(self, ego: Pose | None) -> bool:
        """Whether it belongs to an episode whose ego spawned there, or has not spawned yet."""
        if self.kind in AT_LAUNCH:
            return False
        return self.near is None or (ego is not None and math.dist(self.near, ego[:2]) <= NEAR_M)

    def is_active(self, tick: int | None) -> bool:
        if self.kind in EVENTS:
            return tick == (DEFAULT_EVENT_TICK if self.at is None else max(self.at, 1))
        return self.at is None or (tick is not None and tick >= self.at)


def parse(text: str, source: str) -> Fault:
    match, kinds = _FAULT.fullmatch(text.strip().lower()), [kind.value for kind in Kind]
    if not match or match["kind"] not in kinds:
        raise SetupError(f"{source}: {text!r} is not {SYNTAX} with a KIND of {', '.join(kinds)}")
    return Fault(
        Kind(match["kind"]),
        at=int(match["at"]) if match["at"] else None,
        near=(float(match["x"]), float(match["y"])) if match["x"] else None,
        version=match["version"],
        always=bool(match["always"]),
    )


@dataclass(frozen=True)
class FaultScript:
    """The faults of the command line, which always apply, and those of a file that servers may share."""

    version: str
    options: Sequence[Fault] = ()
    path: Path | None = None

    def for_launch(self) -> list[Fault]:
        """The faults of this launch. Only the file's next line is considered, so that the script keeps its order."""
        faults = self._draw(lambda queue: [fault for fault in queue[:1] if fault.kind in AT_LAUNCH])
        return [fault for fault in faults if fault.kind in AT_LAUNCH]

    def for_episode(self, ego: Pose | None) -> list[Fault]:
        """The faults of this episode. A line is used up only once an ego has spawned, so probes use none."""
        faults = self._draw(lambda queue: [fault for fault in queue if ego and fault.strikes(ego)])
        return [fault for fault in faults if fault.strikes(ego)]

    def _draw(self, eligible: Callable[[list[Fault]], list[Fault]]) -> list[Fault]:
        """The standing faults, and the first eligible one-off, which is struck out of the file."""
        standing = [fault for fault in self.options if fault.version in (None, self.version)]
        if self.path is None:
            return standing
        try:
            with self.path.open("r+", encoding="utf-8-sig") as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                lines = file.read().splitlines()
                scripted = self._parse_lines(lines)
                drawn = eligible([fault for fault in scripted.values() if not fault.always])[:1]
                if drawn:
                    index = next(index for index, fault in scripted.items() if fault is drawn[0])
                    lines[index] = f"# done: {lines[index]}"
                    self.path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        except (OSError, UnicodeError) as error:
            raise SetupError(f"{self.path}: a fault file must be writable UTF-8 text ({error})") from None
        return standing + [fault for fault in scripted.values() if fault.always] + drawn

    def _parse_lines(self, lines: list[str]) -> dict[int, Fault]:
        texts = enumerate(line.partition("#")[0].strip() for line in lines)
        faults = {index: parse(text, f"{self.path}, line {index + 1}") for index, text in texts if text}
        return {index: fault for index, fault in faults.items() if fault.version in (None, self.version)}


class EpisodeFaults:
    """The kinds that act on the current tick of one episode."""

    def __init__(self, script: FaultScript) -> None:
        self._script = script
        self._tick: int | None = None
        self._faults = script.for_episode(ego=None)
        self._refresh()

    def ego_spawned(self, pose: Pose) -> None:
        self._tick, self._faults = 0, self._script.for_episode(pose)
        self._refresh()

    def step(self) -> None:
        if self._faults and self._tick is not None:
            self._tick += 1
            self._refresh()

    def _refresh(self) -> None:
        self.active = {fault.kind for fault in self._faults if fault.is_active(self._tick)}
