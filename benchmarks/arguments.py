"""What the benchmarks' command lines share."""

from pathlib import Path


def absolute(text):
    """An argparse type. The processes that get the path work in other folders."""
    return Path(text).resolve()
