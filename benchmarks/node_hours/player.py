"""Plays the readiness probe and the harness: `player.py SCRIPT_FOLDER -m ... MODULE ARGUMENTS`.

It only sleeps and copies the files that `replay.py` prepared. It starts for each episode, and its own start
counts against the orchestrator, so it imports as little as it can.
"""

# ruff: noqa: PTH104, PTH110, PTH115, PTH119, PTH123, PTH208
import fcntl
import os
import signal
import sys
import time

SCRIPT = sys.argv[1]
NETWORK = os.readlink("/proc/self/ns/net")  # each slot has its own


def read(path):
    with open(path, "rb") as file:
        return file.read()


def publish(path, content):
    with open(f"{path}.draft", "wb") as file:
        file.write(content)
    os.rename(f"{path}.draft", path)


def note(line):
    with open(f"{SCRIPT}/attempts.log", "a") as log:
        log.write(f"{line} {time.time()}\n")


def sleep_until(moment):
    time.sleep(max(moment - time.time(), 0))


def server(port):
    """Its process id and when it is ready, once it runs."""
    while True:
        try:
            pid, ready_us = map(int, read(f"{SCRIPT}/servers/{NETWORK}-{port}").split())
            if read(f"/proc/{pid}/cmdline"):
                return pid, ready_us / 1e6
        except (OSError, ValueError):
            pass
        time.sleep(0.005)


def probe(arguments):
    options = dict(argument.partition("=")[::2] for argument in arguments)
    wait_for(f"{SCRIPT}/clock", "started")
    first_ready = sum(map(float, read(f"{SCRIPT}/clock/started").split()))  # its start, and a server's
    sleep_until(max(server(options["--port"])[1], first_ready))
    if "--answer" in options:
        publish(options["--answer"], read(f"{SCRIPT}/facts.json"))


def wait_for(folder, name):
    """Without polling, since dozens of harnesses wait at once."""
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGIO})
    fcntl.fcntl(os.open(folder, os.O_RDONLY), fcntl.F_NOTIFY, fcntl.DN_CREATE | fcntl.DN_MULTISHOT)
    while not os.path.exists(f"{folder}/{name}"):
        signal.sigwait({signal.SIGIO})


def claimed_episode(folder):
    """The episode file names neither the arm nor the rerun, but the claim on this folder does."""
    claims, name = f"{folder}/../../claims", os.path.basename(folder).encode()
    for claim in os.listdir(claims):
        try:
            if claim.endswith(".json") and name in read(f"{claims}/{claim}"):
                return claim.removesuffix(".json")
        except FileNotFoundError:
            pass
    raise LookupError(f"no claim names {folder}")


def harness(folder):
    heartbeat = os.open(f"{folder}/heartbeat", os.O_WRONLY | os.O_CREAT)
    time.sleep(float(read(f"{SCRIPT}/import_s")))
    os.pwrite(heartbeat, read(f"{SCRIPT}/waiting/heartbeat"), 0)
    publish(f"{folder}/check.json", read(f"{SCRIPT}/check.json"))
    wait_for(folder, "episode.json")
    started, episode = time.time(), claimed_episode(folder)
    note(f"start {episode}")
    port = int(read(f"{folder}/episode.json").partition(b'"port":')[2].partition(b",")[0])
    script = f"{SCRIPT}/episodes/{episode}"
    attempt = sum(name.startswith("crashed") for name in os.listdir(script))
    seconds, ending = read(f"{script}/attempts").splitlines()[attempt].split()
    os.pwrite(heartbeat, read(f"{SCRIPT}/driving/heartbeat"), 0)
    sleep_until(started + float(seconds))
    note(f"end {episode}")
    if ending == b"crash":
        publish(f"{script}/crashed-{attempt}", b"")
        os.kill(server(port)[0], signal.SIGKILL)
        signal.pause()  # as a client waits for its dead server
    publish(f"{folder}/trace.gz", read(f"{SCRIPT}/trace.gz"))
    publish(f"{folder}/result.json", read(f"{script}/result.json"))


if __name__ == "__main__":
    module, *arguments = sys.argv[5:]
    if module == "routekit.world.probe":
        probe(arguments)
    else:
        harness(arguments[0])
    os._exit(0)
