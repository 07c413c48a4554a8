"""Which maps are large: those are planned on lazily, cached, and given longer time-outs."""

LARGE_MAP_MB = 8  # of OpenDRIVE. The six small towns that we measured have under 4, at 12 KB or so a road.


def is_large(size_bytes: int) -> bool:
    return size_bytes > LARGE_MAP_MB * 2**20
