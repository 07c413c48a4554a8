"""Plain processes, in a network namespace of their own where the host allows one."""

import contextlib
import functools
import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

from orchestrator.runtimes import netns
from orchestrator.runtimes.job_runner import SCRIPT, STOP_S
from orchestrator.runtimes.roles import SERVERS, Role
from orchestrator.runtimes.scratch import Scratch
from orchestrator.runtimes.slot_spec import ContainerSpec, SlotSpec
from routekit.errors import InputError

IN_PRIVATE_NETWORK = (sys.executable, "-IS", netns.__file__)
# A job runner that fails takes the others along. Otherwise none is signalled: Apptainer would leave its mounts running.
UNTIL_THE_RUNNERS_END = "status=0; wait -n || { status=$?; kill $(jobs -p) 2>/dev/null; }; wait; exit $status"


@functools.cache
def namespaces_allowed() -> bool:
    return subprocess.run([*IN_PRIVATE_NETWORK, "true"], capture_output=True).returncode == 0


@dataclass(frozen=True)
class Processes:
    shell: subprocess.Popen[bytes]
    folder: Path
    private_network: bool

    def failure(self) -> str | None:
        if self.shell.poll() is None:
            return None
        output = (self.folder / "containers.log").read_text(errors="replace").strip()
        return f"the slot's processes ended with status {self.shell.returncode}: {output[-500:]}"

    def pids(self, role: Role) -> set[int]:
        for child in psutil.Process(self.shell.pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if child.cmdline()[-1:] == [str(self.folder / role / SCRIPT)]:
                    return {process.pid for process in child.children(recursive=True)}
        return set()

    def out_of_memory(self) -> bool:
        return False


def _end_strays(stem: str, leader: int | None = None) -> list[int]:
    """Kill what outlived its job runner, with its descendants."""
    strays: set[psutil.Process] = set()
    for process in psutil.process_iter():
        with contextlib.suppress(OSError, psutil.Error):
            if _is_of_slot(process, stem, leader):
                strays.update((process, *process.children(recursive=True)))
    strays -= {psutil.Process(), *psutil.Process().parents()}
    for end in (psutil.Process.suspend, psutil.Process.kill):  # so that no agent sees its helper die
        for process in strays:
            with contextlib.suppress(psutil.Error):
                end(process)
    return sorted(process.pid for process in strays)


def _is_of_slot(process: psutil.Process, stem: str, leader: int | None) -> bool:
    """It is in the slot's session, has the job runner's PYTHONPATH, or writes to a job's log."""
    return (
        os.getsid(process.pid) == leader
        or process.environ().get("PYTHONPATH", "").startswith(stem)
        or str(Path(f"/proc/{process.pid}/fd/1").readlink()).startswith(stem)
    )


class ProcessRuntime(Scratch):
    def digests(self, spec: SlotSpec) -> dict[str, str]:
        return {}

    @contextlib.contextmanager
    def open(self, spec: SlotSpec, folder: Path) -> Iterator[Processes]:
        private = self._choose_network(spec)
        # Values travel in the environment, where other users cannot read them as they can a command line.
        env, lines = dict(os.environ), []
        carriers = " ".join(f"${{!SLOT_{role}_@}}" for role in spec.containers)
        for role, container in spec.containers.items():
            variables = self._server_env(container) if role in SERVERS else self._caller_env(container)
            env |= {f"SLOT_{role}_{name}": value for name, value in variables.items()}
            exports = "".join(f'export {name}="$SLOT_{role}_{name}"; ' for name in variables)
            command = shlex.join(self._runner_command(container, folder / role))
            workdir = shlex.quote(str(container.workdir or folder))
            lines.append(f"({exports}unset {carriers}; cd {workdir} && exec {command}) &")
        script = "\n".join([*lines, UNTIL_THE_RUNNERS_END])
        with (folder / "containers.log").open("wb") as log:
            shell = subprocess.Popen(
                [*(IN_PRIVATE_NETWORK if private else ()), "bash", "-c", script],
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl-C is ours to handle
            )
        try:
            yield Processes(shell, folder, private)
        finally:
            with contextlib.suppress(subprocess.TimeoutExpired):
                shell.wait(STOP_S)
            _end_strays(f"{folder}{os.sep}", leader=shell.pid)
            shell.wait()

    def clean(self) -> list[str]:
        return [f"process {pid}" for pid in _end_strays(self.stem)] + super().clean()

    def _runner_command(self, container: ContainerSpec, folder: Path) -> list[str]:
        return ["bash", str(folder / SCRIPT)]

    def _server_env(self, container: ContainerSpec) -> dict[str, str]:
        return {"BOX_PYTHON": sys.executable, "OPENBLAS_NUM_THREADS": "1", **container.env}

    def _caller_env(self, container: ContainerSpec) -> dict[str, str]:
        """The variables that the client's or the agent's processes get on top of the caller's."""
        return {
            "BOX_PYTHON": container.python or sys.executable,
            **({"CUDA_VISIBLE_DEVICES": container.gpu} if container.gpu else {}),
            **container.env,
        }

    def _choose_network(self, spec: SlotSpec) -> bool:
        """True for a private network. On the host's, only the stand-in keeps to loopback."""
        if not spec.outbound and namespaces_allowed():
            return True
        if spec.real and not spec.host_ports:
            cause = (
                "`agent.network` needs the host's network"
                if spec.outbound
                else "this host forbids network namespaces"
            )
            raise InputError(
                f"{cause}, so CARLA would listen on every interface, and it has no authentication. "
                "Use `runtime: docker`, or set `host_ports: true` on a node that a firewall protects"
            )
        return False
