"""Each arm's colour, the same in the report and in clips. Beyond eight arms they repeat."""

import itertools
from collections.abc import Iterable

# By CSS class.
COLOURS = {
    "baseline": "#0b66a3",
    "candidate": "#c2500c",
    "arm3": "#1a7f4b",
    "arm4": "#8a3ab9",
    "arm5": "#8a6d00",
    "arm6": "#c2186b",
    "arm7": "#00808a",
    "arm8": "#4a4f57",
}


def arm_classes(arms: Iterable[str]) -> dict[str, str]:
    """The CSS class of each arm, by its name."""
    return dict(zip(arms, itertools.cycle(COLOURS)))
