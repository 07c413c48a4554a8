"""The ticks of a plot's axis."""

import math
from collections.abc import Sequence


def round_ticks(values: Sequence[float]) -> list[float]:
    """Two or more round values that hold these and zero."""
    low, high = min(0, *values), max(0, *values)
    rough = (high - low or 1) / 5
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    first = math.floor(low / step + 0.05)  # a hair below zero is not worth a row
    return [step * index for index in range(first, max(math.ceil(high / step), first + 1) + 1)]
