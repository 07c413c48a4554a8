"""How many routes of each type a set holds."""

from collections import Counter
from collections.abc import Mapping, Sequence

from routekit.errors import InputError

TYPES = ("straight", "left", "right", "lane_change", "lanefollow")
DEFAULT_QUOTA = "straight=4,left=5,right=5,lane_change=3,lanefollow=3"


def parse_quota(text: str) -> dict[str, int]:
    """From text like `left=5,right=5`. A type that is not named gets no routes."""
    quota = {}
    for item in text.lower().split(","):
        kind, _, number = (part.strip() for part in item.partition("="))
        if kind not in TYPES or kind in quota or not number.isdecimal() or len(number) > 3:
            raise InputError(
                f"--quota: cannot use {item!r}; write TYPE=NUMBER once each, for {', '.join(TYPES)}"
            )
        quota[kind] = int(number)
    if not any(quota.values()):
        raise InputError("--quota asks for no routes; give a type a number above 0")
    return {kind: quota[kind] for kind in TYPES if quota.get(kind)}


def next_type(shares: Mapping[str, int], got: Mapping[str, int]) -> str:
    """The type furthest behind its share (Sainte-Laguë's rule), so that every prefix is in proportion."""
    return max(shares, key=lambda kind: shares[kind] / (2 * got.get(kind, 0) + 1))


def apportion(shares: Mapping[str, int], total: int, at_least: int = 0) -> dict[str, int]:
    counts = dict.fromkeys(shares, at_least)
    for _ in range(total - at_least * len(shares)):
        counts[next_type(shares, counts)] += 1
    return counts


def subset_positions(types: Sequence[str], count: int) -> list[int]:
    """The positions of `count` routes that keep the types' proportions and at least one of each. Earlier ones win."""
    shares = Counter(types)
    if count > len(types):
        raise InputError(f"--count {count}: the file has fewer routes than that; choose at most {len(types)}")
    if count < len(shares):
        raise InputError(
            f"--count {count}: a subset keeps a route of every type; choose at least {len(shares)}"
        )
    wanted = apportion(shares, count, at_least=1)
    positions = {kind: [i for i, other in enumerate(types) if other == kind] for kind in shares}
    return sorted(position for kind in shares for position in positions[kind][: wanted[kind]])
