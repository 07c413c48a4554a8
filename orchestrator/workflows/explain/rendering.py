"""Compares two engines' pictures of the same camera poses: by pixels, and by the kernel inception distance (KID)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from orchestrator import progress
from orchestrator.analysis.kid import kid_by_route
from orchestrator.results.explanation import Kid, NotRun, PixelGap, RenderingControl, SamplePose
from orchestrator.study.attempts import Attempts
from orchestrator.workflows.explain.tasks import ControlTasks, ScoredAttempt, finished, why_missing
from routekit.errors import InputError

if TYPE_CHECKING:
    from orchestrator.workflows.explain.features import FeatureModel

# The pictures differ if the mean pixel gap exceeds this plus twice the gap between two captures on the baseline.
TOLERANCE_LEVELS = 1.0
MIN_FRAMES = 20
LEAST_ROUTE_FRAMES = 8
_SAMPLES = 4


@dataclass(frozen=True)
class RouteFrames:
    """The frames that were captured along one route."""

    id: str
    type: str
    captures: Sequence[ScoredAttempt]  # the baseline's, the candidate's, and the baseline's again
    site: str | None = None

    @property
    def files(self) -> list[str]:
        return [frame["file"] for frame in self.captures[0].result.captured_frames]

    @property
    def usable(self) -> list[int]:
        """The poses at which no capture is blank."""
        by_pose = zip(*(capture.result.captured_frames for capture in self.captures), strict=True)
        return [pose for pose, frames in enumerate(by_pose) if not any(frame["fault"] for frame in frames)]

    def paths(self, pose: int) -> list[Path]:
        return [capture.folder / self.files[pose] for capture in self.captures]


def rendering_control(
    by_route: Sequence[ControlTasks],
    types: Mapping[str, str],
    sites: Mapping[str, str],
    attempts: Attempts,
    model: "FeatureModel | str",
) -> RenderingControl | NotRun:
    """The rendering control's result. `types` and `sites` are by route id.

    `model` is the feature model for KID, or the reason why there is none.
    """
    if not by_route:
        return NotRun(reason="the study ran with `rendering: false`")
    routes = [
        RouteFrames(tasks.route_id, types[tasks.route_id], scored, sites.get(tasks.route_id))
        for tasks in by_route
        if (scored := finished(tasks.episodes, attempts))
    ]
    if not routes:
        return NotRun(reason=why_missing(by_route[0].episodes, attempts)[0])
    return rendering_gap(routes, attempts.study, model)


def rendering_gap(
    routes: Sequence[RouteFrames], study: Path, model: "FeatureModel | str"
) -> RenderingControl | NotRun:
    poses = [(route, pose) for route in routes for pose in route.usable]
    if not poses:
        return NotRun(reason="at every pose, a frame is blank")
    gaps, floors = zip(*(_pixel_gaps(route.paths(pose)) for route, pose in poses), strict=True)
    ranked = np.argsort(gaps, kind="stable")[::-1]
    shown = dict.fromkeys(ranked[np.linspace(0, len(poses) - 1, _SAMPLES).round().astype(int)].tolist())
    kid, kid_reason = _kid(routes, model)
    return RenderingControl(
        differs=fmean(gaps) > TOLERANCE_LEVELS + 2 * fmean(floors),
        frames=len(poses),
        blank_poses=sum(len(route.files) for route in routes) - len(poses),
        pixels=PixelGap(gap=fmean(gaps), floor=fmean(floors)),
        kid=kid,
        kid_reason=kid_reason,
        samples=[_sample(study, gaps[index], *poses[index]) for index in shown],
    )


def _pixel_gaps(paths: Sequence[Path]) -> tuple[float, float]:
    """The mean absolute difference, in levels of 255: between the engines, and between the baseline's two."""
    baseline, candidate, again = map(read_pixels, paths)
    return float(np.abs(baseline - candidate).mean()), float(np.abs(baseline - again).mean())


def read_pixels(path: Path) -> NDArray[np.int16]:
    try:
        with Image.open(path) as image:
            return np.asarray(image, np.int16)
    except OSError as error:
        raise InputError(
            f"{path} is missing or damaged; delete {path.parents[1]} to capture its frames again"
        ) from error


def _sample(study: Path, gap: float, route: RouteFrames, pose: int) -> SamplePose:
    baseline, candidate, _ = (str(path.relative_to(study)) for path in route.paths(pose))
    return SamplePose(route=route.id, pose=pose, pixel_gap=gap, baseline=baseline, candidate=candidate)


def _kid(routes: Sequence[RouteFrames], model: "FeatureModel | str") -> tuple[Kid | None, str | None]:
    """The distance, or the reason why there is none."""
    routes = [route for route in routes if len(route.usable) >= LEAST_ROUTE_FRAMES]
    if (frames := sum(len(route.usable) for route in routes)) < MIN_FRAMES:
        return None, (
            f"too few frames: it takes {MIN_FRAMES} that are not blank, from routes with {LEAST_ROUTE_FRAMES} "
            f"or more, and there are {frames}"
        )
    if isinstance(model, str):
        return None, model
    features = []
    with progress.counting("Features, by route", len(routes)) as advance:
        for route in routes:
            features.append(
                [model.features(each.folder, route.files)[route.usable] for each in route.captures]
            )
            advance()
    baseline, candidate, again = map(np.concatenate, zip(*features, strict=True))
    layout = [(route.id, route.type, len(route.usable)) for route in routes]
    sites = {route.id: route.site for route in routes}
    return kid_by_route(baseline, candidate, again, layout, model.info, sites), None
