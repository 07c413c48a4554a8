"""Which maps are large: those are planned on lazily, cached, and given longer time-outs."""

LARGE_MAP_MB = 8  # of OpenDRIVE. CARLA's small towns have under half of that.


def is_large(size_bytes: int) -> bool:
    return size_bytes > LARGE_MAP_MB * 2**20
