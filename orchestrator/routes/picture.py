"""The routes on their road network, a panel per type."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from orchestrator.routes.measure import PlannedRoute
from orchestrator.routes.quota import TYPES
from routekit.routes.lane_graph import LaneGraph
from routekit.routes.route import positions

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = dict(zip(TYPES, ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"), strict=True))
LABELLED_ROUTES = 40  # in a larger set, ids would hide the roads


def picture_png(plans: Sequence[PlannedRoute], graph: LaneGraph) -> bytes:
    roads = [edge.xyz[:, :2] for edge in graph.edges.values() if edge.cost]
    width_m, height_m = (max(float(extent), 1.0) for extent in np.ptp(np.concatenate(roads), axis=0))
    columns = 3 if width_m < 1.5 * height_m else 2
    rows, panel_in = 6 // columns, 12 / columns
    figure = Figure(figsize=(12, rows * (panel_in * min(max(height_m / width_m, 0.3), 2) + 0.4) + 0.4))
    figure.subplots_adjust(left=0.01, right=0.99, bottom=0.01, top=0.91, wspace=0.03, hspace=0.12)
    title = f"{plans[0].route.town}, from above: a dot marks each start and an arrow each end"
    figure.suptitle(title, parse_math=False)
    panels = {"all": plans, **{kind: [plan for plan in plans if plan.type == kind] for kind in TYPES}}
    for axes, (name, shown) in zip(figure.subplots(rows, columns).flat, panels.items(), strict=True):
        axes.add_collection(LineCollection(roads, colors="#d0d0d0", linewidths=1))
        if shown:
            _draw(axes, shown, few=len(plans) <= LABELLED_ROUTES, labels=name != "all")
        axes.set_title(f"{name} ({len(shown)})")
        axes.autoscale_view()
        axes.set_aspect("equal")
        axes.invert_yaxis()  # CARLA's axes are left-handed; this way a left turn looks like one
        axes.set_axis_off()
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=100, metadata={"Software": None})
    return image.getvalue()


def _draw(axes: Any, plans: Sequence[PlannedRoute], few: bool, labels: bool) -> None:
    lines = [positions(plan.dense)[:, :2] for plan in plans]
    colours = [COLOURS[plan.type] for plan in plans]
    axes.add_collection(LineCollection(lines, colors=colours, linewidths=1.6 if few else 1, alpha=0.8))
    starts, ends = (np.array([line[index] for line in lines]) for index in (0, -1))
    yaws = np.radians([plan.dense[-1].yaw for plan in plans])
    axes.scatter(*starts.T, c=colours, s=18 if few else 6, zorder=3)
    arrows = {"scale": 30, "width": 0.008, "headwidth": 4, "pivot": "tip", "zorder": 3}
    axes.quiver(*ends.T, np.cos(yaws), -np.sin(yaws), color=colours, **arrows)
    if few and labels:
        for plan, start in zip(plans, starts, strict=True):
            axes.annotate(plan.route.id, start, xytext=(4, 4), textcoords="offset points", fontsize=9)
