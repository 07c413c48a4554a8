"""Run one of Bench2Drive's programs against a server that is already up: `python THIS PROGRAM.py [OPTIONS]`.

They start CarlaUE4.sh, sleep while it boots, and kill processes by name. Here they can do none of that.
"""

import importlib
import os
import runpy
import subprocess
import sys
import time
from pathlib import Path

BOOT_SLEEP_S = 10  # no other sleep of theirs is this long


def main():
    sys.argv.pop(0)
    program, sleep, popen = Path(sys.argv[0]), time.sleep, subprocess.Popen

    class NoShell(popen):
        def __init__(self, command, *arguments, **options):
            super().__init__(["true"] if options.get("shell") else command, *arguments, **options)

    subprocess.Popen = NoShell
    os.killpg = os.system = lambda *_: None
    time.sleep = lambda seconds: sleep(0 if seconds >= BOOT_SLEEP_S else seconds)
    sys.path[0] = str(program.parent)
    if program.stem != "leaderboard_evaluator":
        runpy.run_path(str(program), run_name="__main__")
        return
    evaluator = importlib.import_module(program.stem)
    evaluator.find_free_port = lambda port: port  # or it would pass over the server's
    evaluator.main()


if __name__ == "__main__":
    main()
