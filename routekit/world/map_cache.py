"""`python -m routekit.world.map_cache FOLDER MODULE ...` runs MODULE with the CARLA client's cache in FOLDER.

The client keeps the files that it fetches from a server in ~/carlaCache, and rewrites them without locks, so
slots must not share it. It reads HOME once, when it is imported; the agent then sees the real one.
"""

import os
import runpy
import sys


def import_client(cache_folder: str) -> None:
    home = os.environ["HOME"]
    os.environ["HOME"] = cache_folder
    shared = os.environ.pop("CARLA_CACHE_DIR", None)  # clients after 0.10.0 would prefer it
    import carla  # noqa: F401

    os.environ["HOME"] = home
    if shared is not None:
        os.environ["CARLA_CACHE_DIR"] = shared


if __name__ == "__main__":
    import_client(sys.argv.pop(1))
    runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)
