"""The RPC port and the main loop: requests in arrival order, frames on cue or by the clock.

One request is overtaken. A real server hands calls to its game thread from several threads, so a control that
the client does not wait for can take effect after the tick that follows it. Here the ego's always does, unless
the client waits for some other call in between.
"""

import contextlib
import functools
import selectors
import socket
import time
from collections import deque
from typing import Any, NoReturn

import msgpack

from carla_standin import batch, rpcs, wire
from carla_standin.errors import Refused
from carla_standin.pacing import LAST_CALL, Pacing
from carla_standin.simulator import FREE_RUNNING_STEP_S, Simulator
from carla_standin.streams import StreamConnection
from carla_standin.transport import Connection, Network

LARGEST_REQUEST_BYTES = 4 << 20
LONGEST_ARRAY = 20_000
RESPONSE = 1
CONTROL = "apply_control_to_vehicle"
NEW_EPISODE_PAUSE_S = 0.002
# What a request of the wrong shape raises on its way through the readers.
MALFORMED = (TypeError, ValueError, LookupError, RecursionError)


class RpcConnection(Connection):
    def __init__(self, server: "Server", sock: socket.socket, selector: selectors.BaseSelector) -> None:
        super().__init__(sock, selector)
        self._server = server
        self._requests = msgpack.Unpacker(
            max_buffer_size=LARGEST_REQUEST_BYTES, max_array_len=LONGEST_ARRAY, max_map_len=0
        )
        self.traffic_managers: dict[int, str] = {}  # address by port
        self.late_control: list[Any] | None = None  # the arguments of an overtaken call

    def received(self, data: bytes) -> None:
        try:
            self._requests.feed(data)
            requests = [
                (wire.read_integer(number, 32), wire.read_text(name), is_async, arguments)
                for _, number, name, ((is_async,), *arguments) in self._requests
            ]
        except (msgpack.UnpackException, *MALFORMED):
            self.close()  # there is no telling where the next request begins
            return
        for request in requests:
            if self.is_open:
                self._server.handle(self, *request)

    def reply(self, number: int, result: Any, error: str | None = None) -> None:
        self.send(msgpack.packb([RESPONSE, number, error, result]))


class Server:
    def __init__(self, simulator: Simulator, port: int, streams_frames: bool = True) -> None:
        self._simulator = simulator
        self._pacing = Pacing()
        self._cues: deque[tuple[RpcConnection, int]] = deque()
        self._manager_hosts: list[RpcConnection] = []
        self._network = Network()
        self._network.listen(port, functools.partial(RpcConnection, self))
        streams = simulator.streams if streams_frames else {}
        self._network.listen(simulator.stream_port, functools.partial(StreamConnection, streams))

    def serve_forever(self) -> NoReturn:
        sim, due = self._simulator, 0.0
        while True:
            if self._cues:
                self._network.poll(self._pacing.cycle_left_s())
            elif sim.is_synchronous or not sim.episode_stream.is_wanted:
                self._network.poll(None)
            else:
                self._network.poll(max(due - time.monotonic(), 0.0))
                if not sim.is_synchronous and time.monotonic() >= due:
                    due = time.monotonic() + FREE_RUNNING_STEP_S
                    sim.advance()
            self._answer_cues()

    def handle(
        self, client: RpcConnection, number: int, name: str, is_async: bool, arguments: list[Any]
    ) -> None:
        if name == "tick_cue":
            self._cues.append((client, number))
            if self._pacing.cycle_left_s():
                client.acknowledge()  # or the 0.10.0 client holds back the very call that this cue waits for
        elif is_async and name == CONTROL and self._is_for_a_ticked_ego(arguments):
            client.late_control = arguments
            client.reply(number, None)
        else:
            # The Traffic Manager's thread makes that call at a moment of its own, so it settles nothing.
            if not is_async and name != LAST_CALL:
                self._apply_late_control(client)
            try:
                result = self._result(client, name, arguments)
                client.reply(number, None if is_async else result)
            except MALFORMED as error:
                client.reply(number, None, f"{name}: {error}")
            if client.traffic_managers:
                self._pacing.answered(name)
        self._answer_cues()

    def _is_for_a_ticked_ego(self, arguments: list[Any]) -> bool:
        ego = self._simulator.world.ego
        return self._simulator.is_synchronous and ego is not None and arguments[:1] == [ego.id]

    def _apply_late_control(self, client: RpcConnection) -> None:
        arguments, client.late_control = client.late_control, None
        if arguments:
            with contextlib.suppress(Refused, *MALFORMED):  # nobody waits to hear of it
                rpcs.PROCEDURES[CONTROL](self._simulator, *arguments)

    def _answer_cues(self) -> None:
        """Make a frame for each waiting tick.

        The reply follows the frame, as a client that has it spins until then.
        """
        sim = self._simulator
        while self._cues and not self._pacing.cycle_left_s():
            client, number = self._cues.popleft()
            if sim.is_new_episode:
                # But `load_world` idles for 50 ms if the frame comes before it has begun to wait.
                client.reply(number, [[1, sim.frame + 1]])
                time.sleep(NEW_EPISODE_PAUSE_S)
                sim.advance()
            else:
                sim.advance(after_state=functools.partial(self._end_tick, client, number))
            self._apply_late_control(client)

    def _end_tick(self, client: RpcConnection, number: int) -> None:
        self._pacing.let_worker_fall_asleep()
        client.reply(number, [[1, self._simulator.frame]])

    def _result(self, client: RpcConnection, name: str, arguments: list[Any]) -> Any:
        if name == "apply_batch":
            return self._apply_batch(*arguments)
        if name not in rpcs.PROCEDURES:
            return [[1, self._traffic_manager_call(client, name, arguments)]]
        try:
            value = rpcs.PROCEDURES[name](self._simulator, *arguments)
        except Refused as refusal:
            return [[True if name in rpcs.VOID else 0, [str(refusal)]]]
        return [[False]] if name in rpcs.VOID else [[1, value]]

    def _apply_batch(self, commands: Any, then_tick: Any) -> list[Any]:
        outcomes = [batch.apply(self._simulator, command) for command in commands]
        if then_tick:
            self._simulator.advance()
        return outcomes

    def _traffic_manager_call(self, client: RpcConnection, name: str, arguments: list[Any]) -> Any:
        """A registration belongs to the connection that made it, so a dead client leaves none behind."""
        self._manager_hosts = [host for host in self._manager_hosts if host.is_open]
        running = {port: ip for host in self._manager_hosts for port, ip in host.traffic_managers.items()}
        match name, arguments:
            case "is_traffic_manager_running", [port]:
                return port in running
            case "get_traffic_manager_running", [port]:
                return [running[port], port] if port in running else ["", 0]
            case "add_traffic_manager_running", [[str(ip), int(port)]]:
                if port not in running:
                    client.traffic_managers[port] = ip
                    self._manager_hosts.append(client)
                return port not in running
            case "destroy_traffic_manager", [port]:
                return any(host.traffic_managers.pop(port, None) for host in self._manager_hosts)
        raise LookupError("the stand-in has no such procedure")
