"""A nearest-segment search that breaks ties as the 0.9.15 client does.

That client keeps its lanes in Boost's R-tree (linear split, 16 entries a node, float32 boxes). Of two equally
near segments it returns the one that its search meets first, which depends on the tree's exact shape. So this
tree grows to the same shape, rounding included.
"""

from __future__ import annotations

import heapq
import math
from array import array
from typing import Callable, Generic, Iterable, Sequence, TypeVar

from routekit.float32 import Vector, single

Item = TypeVar("Item")
Box = Sequence[float]  # the lowest x, y and z, then the highest

_MAX_ENTRIES, _MIN_ENTRIES = 16, 4
_EPSILON = 2.0**-23


class _Node:
    """A bounding box around child nodes or, with none, around the segment numbered `index`."""

    __slots__ = ("box", "children", "index", "volume")

    def __init__(self, box: Box, children: list[_Node], index: int = -1) -> None:
        self.box, self.volume, self.children, self.index = box, _volume(box), children, index

    def __lt__(self, other: _Node) -> bool:
        return False  # equally near nodes stay in the heap's own order, which is also libstdc++'s

    def resize(self, box: Box) -> None:
        self.box, self.volume = box, _volume(box)

    def growth(self, box: Box) -> tuple[float, float]:
        """The volume that this node would gain by taking `box` in, and the volume that it would have."""
        volume = _volume(_union(self.box, box))
        return volume - self.volume, volume


class SegmentTree(Generic[Item]):
    """Line segments, each with an item. The order in which they are given decides ties."""

    def __init__(self, segments: Iterable[tuple[Vector, Vector, Item]]) -> None:
        self._segments = list(segments)
        self._root, self._height = _Node((0.0,) * 6, []), 0
        for index, (start, end, _) in enumerate(self._segments):
            entry = _Node((*map(min, start, end), *map(max, start, end)), [], index)
            sibling = _insert(self._root, self._height, entry)
            if sibling:
                self._root, self._height = _Node((0.0,) * 6, [self._root, sibling]), self._height + 1

    def nearest(self, point: Vector, accept: Callable[[Item], object]) -> Item | None:
        """The item of the nearest segment among those that `accept` admits."""
        x, y, z = point
        best, least = None, math.inf
        pending = [(0.0, self._height, self._root)]
        while pending and pending[0][0] < least:
            _, height, node = heapq.heappop(pending)
            for child in node.children:
                x0, y0, z0, x1, y1, z1 = child.box
                dx = x0 - x if x < x0 else x - x1 if x > x1 else 0.0
                dy = y0 - y if y < y0 else y - y1 if y > y1 else 0.0
                dz = z0 - z if z < z0 else z - z1 if z > z1 else 0.0
                squared = dx * dx + dy * dy + dz * dz
                if squared >= least:
                    continue
                if height:
                    heapq.heappush(pending, (squared, height - 1, child))
                    continue
                start, end, item = self._segments[child.index]
                if accept(item) and (squared := _squared_distance(point, start, end)) < least:
                    best, least = item, squared
        return best


def _insert(node: _Node, height: int, entry: _Node) -> _Node | None:
    """Add a segment below `node`. If that splits the node, return its other half."""
    if height:
        child = min(node.children, key=lambda child: child.growth(entry.box))
        child.resize(_union(child.box, entry.box))
        added = _insert(child, height - 1, entry)
    else:
        added = entry
    if added:
        node.children.append(added)
    if len(node.children) <= _MAX_ENTRIES:
        return None
    kept, sibling = _split(node.children)
    node.children = kept.children
    node.resize(kept.box)
    return sibling


def _split(entries: list[_Node]) -> list[_Node]:
    """Start from the two entries farthest apart, and give each other one to the half that grows less."""
    _, *seeds = max((_farthest_apart(entries, axis) for axis in range(3)), key=lambda found: found[0])
    halves = [_Node(seed.box, [seed]) for seed in seeds]
    rest = [entry for entry in entries if entry not in seeds]
    for placed, entry in enumerate(rest):
        short = [half for half in halves if len(half.children) + len(rest) - placed <= _MIN_ENTRIES]
        half = min(short or halves, key=lambda h: (h.growth(entry.box)[0], h.volume, len(h.children)))
        half.children.append(entry)
        half.resize(_union(half.box, entry.box))
    return halves


def _farthest_apart(entries: list[_Node], axis: int) -> tuple[float, _Node, _Node]:
    """The widest gap along an axis as a share of the entries' extent, and the entries above and below it."""
    below = min(entries, key=lambda entry: entry.box[axis + 3])
    above = max((entry for entry in entries if entry is not below), key=lambda entry: entry.box[axis])
    extent = single(max(entry.box[axis + 3] for entry in entries) - min(entry.box[axis] for entry in entries))
    gap = single(above.box[axis] - below.box[axis + 3])
    return (single(gap / extent) if extent > _EPSILON else gap), above, below


def _union(first: Box, second: Box) -> Box:
    (a0, a1, a2, a3, a4, a5), (b0, b1, b2, b3, b4, b5) = first, second
    return (
        *(a0 if a0 < b0 else b0, a1 if a1 < b1 else b1, a2 if a2 < b2 else b2),
        *(a3 if a3 > b3 else b3, a4 if a4 > b4 else b4, a5 if a5 > b5 else b5),
    )


def _volume(box: Box) -> float:
    x, y, z = array("f", (box[3] - box[0], box[4] - box[1], box[5] - box[2]))
    return x * y * z


def _squared_distance(point: Vector, start: Vector, end: Vector) -> float:
    (px, py, pz), (x, y, z) = point, start
    vx, vy, vz = end[0] - x, end[1] - y, end[2] - z
    along, length = (px - x) * vx + ((py - y) * vy + (pz - z) * vz), vx * vx + (vy * vy + vz * vz)
    if along >= length > 0:
        x, y, z = end
    elif along > 0:
        share = along / length
        x, y, z = x + vx * share, y + vy * share, z + vz * share
    return (px - x) * (px - x) + (py - y) * (py - y) + (pz - z) * (pz - z)
