"""The CPU time that the relay to a running server takes for one camera frame.

    python -m orchestrator.runtimes.netns python -m benchmarks.relay

It passes frames through `pump` between two loopback connections, and counts only that thread's CPU time.
"""

import socket
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from orchestrator.runtimes.relay import pump

WIDTH, HEIGHT = 1600, 900
FRAMES = 200
RUNS = 5


def connection():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return socket.create_connection(listener.getsockname()), listener.accept()[0]


def send(server):
    frame = bytes(WIDTH * HEIGHT * 4)
    with server:
        for _ in range(FRAMES):
            server.sendall(frame)


def drain(client):
    buffer = bytearray(1 << 22)
    with client:
        while client.recv_into(buffer):
            pass


def ms_per_frame():
    (server, source), (target, client) = connection(), connection()
    with source, target, ThreadPoolExecutor() as pool:
        pool.submit(send, server)
        pool.submit(drain, client)
        started = time.thread_time()
        pump(source, target)
        return 1000 * (time.thread_time() - started) / FRAMES


if __name__ == "__main__":
    runs = [ms_per_frame() for _ in range(RUNS)]
    print(
        f"{statistics.median(runs):.1f} ms of CPU for a {WIDTH}x{HEIGHT} frame "
        f"(median of {RUNS} runs of {FRAMES} frames; {min(runs):.1f} to {max(runs):.1f})"
    )
