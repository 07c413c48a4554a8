"""How real servers are reported to die: what they print, and their exit status."""

import os
import sys
import threading
import time
from collections.abc import Collection, Iterable
from typing import NoReturn

from carla_standin.faults import Fault, Kind
from carla_standin.profiles import Profile

DEFAULT_DELAY_S = 3
_BANNER = "{banner}\nDisabling core dumps.\n"
_FATAL = "LowLevelFatalError [File:Unknown] [Line: 1214]\n"
_SIGNAL_11 = (
    "Signal 11 caught.\n"
    "CommonUnixCrashHandler: Signal=11\n"
    "Engine crash handling finished; re-raising signal 11 for the default handler. Good bye.\n"
    "Segmentation fault (core dumped)\n"
)
CRASH_OUTPUT = {
    Kind.VULKAN: (_BANNER, 1),
    Kind.ROOT_USER: ("Refusing to run with the root privileges.\n", 134),
    Kind.PERMISSION_DENIED: ("bash: {launcher}: Permission denied\n", 126),
    Kind.RENDER_TIMEOUT: (
        _BANNER + _FATAL + "GameThread timed out waiting for RenderThread after 60.00 secs\n" + _SIGNAL_11,
        139,
    ),
    Kind.SEGFAULT: (_SIGNAL_11, 139),
    Kind.OUT_OF_MEMORY: (_FATAL + "Out of memory on Vulkan\n" + _SIGNAL_11, 139),
    Kind.KILLED: ("", 137),
}


def at_launch(faults: Iterable[Fault], profile: Profile) -> None:
    for fault in faults:
        delay_s = DEFAULT_DELAY_S if fault.at is None else fault.at
        if fault.kind is Kind.SLOW_START:
            time.sleep(delay_s)
        elif fault.kind is Kind.RENDER_TIMEOUT:
            timer = threading.Timer(delay_s, _die, (fault.kind, profile))
            timer.daemon = True
            timer.start()
        elif fault.kind in CRASH_OUTPUT:
            _die(fault.kind, profile)


def on_tick(active: Collection[Kind], profile: Profile) -> None:
    for kind in active:
        if kind is Kind.FREEZE:
            threading.Event().wait()
        elif kind in CRASH_OUTPUT:
            _die(kind, profile)


def _die(kind: Kind, profile: Profile) -> NoReturn:
    text, status = CRASH_OUTPUT[kind]
    output = text.format(banner=profile.engine_banner, launcher=profile.launcher)
    print(output, end="", file=sys.stderr, flush=True)
    os._exit(status)
