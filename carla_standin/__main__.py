"""`python -m carla_standin`: serve until stopped."""

import argparse
import dataclasses
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

import carla_standin
from carla_standin import crashes, faults
from carla_standin.errors import SetupError
from carla_standin.profiles import HANDLINGS, LOOKS, PROFILES, Profile
from carla_standin.server import Server
from carla_standin.simulator import Simulator
from carla_standin.town import OWN_TOWN, Town, check_untrusted, loader
from carla_standin.transport import HOST


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m carla_standin",
        description=carla_standin.__doc__,
    )
    add = parser.add_argument
    add("--port", type=int, default=2000, help="for calls; streams use the next one (default: 2000)")
    add("--profile", choices=PROFILES, default="0.9.15", help="the version to imitate (default: 0.9.15)")
    add("--map", type=Path, action="append", default=[], metavar="XODR", help="another town; repeatable")
    add("--look", choices=LOOKS, help="the camera's colours (default: the profile's)")
    add("--physics", choices=HANDLINGS, help="how cars respond (default: the profile's)")
    add("--fault", action="append", default=[], metavar="KIND[@N]", help="fail in this way; repeatable")
    add("--fault-file", type=Path, metavar="PATH", help="faults to use up, one a line; servers may share it")
    return parser.parse_args()


def town_loaders(paths: list[Path], profile: Profile) -> dict[str, Callable[[], Town]]:
    towns: dict[str, Callable[[], Town]] = {}
    for path in [*paths, OWN_TOWN]:
        names = [name for name in profile.map_names.get(path.stem, (path.stem,)) if name not in towns]
        if names:
            if path is not OWN_TOWN:
                check_untrusted(path.expanduser())
            towns.update(dict.fromkeys(names, loader(path.expanduser())))
    return towns


def serve(options: argparse.Namespace) -> NoReturn:
    profile = PROFILES[options.profile]
    profile = dataclasses.replace(
        profile,
        look=LOOKS.get(options.look, profile.look),
        handling=HANDLINGS.get(options.physics, profile.handling),
    )
    fault_file = options.fault_file.expanduser() if options.fault_file else None
    script = faults.FaultScript(
        profile.version, [faults.parse(text, "--fault") for text in options.fault], fault_file
    )
    towns = town_loaders(options.map, profile)
    launch_faults = script.for_launch()
    crashes.at_launch(launch_faults, profile)
    is_mute = any(
        fault.kind in (faults.Kind.NO_STREAM, faults.Kind.RENDER_TIMEOUT) for fault in launch_faults
    )
    simulator = Simulator(profile, towns, script, options.port + 1)
    server = Server(simulator, options.port, streams_frames=not is_mute)
    print(f"CARLA stand-in ({profile.version} profile) listening on {HOST}:{options.port}", flush=True)
    server.serve_forever()


def main() -> NoReturn:
    # Explicit handlers, since a container's first process gets no default ones.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: sys.exit(0))
    try:
        serve(parse_options())
    except SetupError as error:
        print(f"stand-in: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
