"""An agent in a container finds its model caches, keeps its files, leaves no process, and opens no port."""

import contextlib
import json
import os
import shutil
import subprocess
import sys

import pytest
import yaml

from orchestrator.config.loading import load_config
from orchestrator.config.resolving import resolve_arms
from orchestrator.runtimes.apptainer import ApptainerRuntime
from orchestrator.runtimes.docker import STUDY_LABEL, connect
from orchestrator.runtimes.gpu_request import chosen_form
from orchestrator.runtimes.slot_spec import STANDIN_IMAGE, slot_spec
from orchestrator.study.folder import StudyFolder
from orchestrator.supervision.context import RunContext
from orchestrator.supervision.server import LaunchFailed
from orchestrator.supervision.slot import open_slot
from orchestrator.workflows.compose import compose_job
from tests.orchestrator.node import A, Node
from tests.support import needs, orchestrator, wait_until

AGENT = """
import os, subprocess, time
from multiprocessing.connection import Listener
from pathlib import Path
from routekit.agents.reference import ReferenceAgent

def get_entry_point():
    return "Agent"

class Agent(ReferenceAgent):
    def setup(self, *_):
        Listener().close()
        home = Path.home()
        daemons = subprocess.run("grep -lx sleep /proc/*/comm", shell=True, capture_output=True)
        with (home / "notes").open("a") as notes:
            print((home / ".cache/clip/model.pt").read_text(), len(daemons.stdout.split()), file=notes)
        (home / ".cache/another-library").mkdir(exist_ok=True)
        subprocess.run(["env", "-i", "setsid", "-f", "sleep", "600"])
        if os.access(".", os.W_OK):
            Path("beside-the-config").touch()
        if "PEER" in os.environ:
            __import__("socket").create_connection((os.environ["PEER"], 8000), 10).close()
            (home / "holding").touch()
            while (home / "holding").exists():
                time.sleep(0.05)
"""
SHORT = {"route_ids": [0], "seeds": 2, "reruns": 0, "slots": 1, "traffic": "none", "limits": {"max_ticks": 5}}
KNOCK = """
import socket, sys
print([port for port in map(int, sys.argv[2:])
       if (s := socket.socket(), s.settimeout(1))[0].connect_ex((sys.argv[1], port)) == 0])
"""


def prepare(folder, **config):
    """Writes the config, with the agent behind a symbolic link. Gives the caller's environment."""
    for made in ("real/code", "home/.cache/clip", "studies", f"tmp/{'long' * 20}"):
        (folder / made).mkdir(parents=True)
    (folder / "real/code/agent.py").write_text(AGENT)
    (folder / "link").symlink_to("real")
    (folder / "home/.cache/clip/model.pt").write_text("weights")
    (folder / "orchestrator.yaml").write_text(yaml.safe_dump({**SHORT, **config}))
    return {"HOME": str(folder / "home"), "TMPDIR": str(folder / "tmp" / ("long" * 20))}


@contextlib.contextmanager
def compose_up(folder, env):
    needs(subprocess.run(["docker", "compose", "version"], capture_output=True).returncode == 0, "Compose")
    (folder / "compose.yaml").write_text(orchestrator("compose", cwd=folder, env=env).stdout)
    compose = ["docker", "compose", "--project-name", f"test-{StudyFolder(folder).label}"]
    with (folder / "up.log").open("w") as log:
        try:
            yield subprocess.Popen([*compose, "up"], cwd=folder, stdout=log, stderr=log)
        finally:
            subprocess.run([*compose, "down", "--volumes", "--timeout", "1"], cwd=folder, capture_output=True)


@pytest.mark.docker
@pytest.mark.parametrize("runtime", ["docker", "apptainer"])
def test_the_agent_has_its_caches_a_lasting_home_and_no_daemon_of_an_earlier_episode(
    tmp_path, runtime, request
):
    images = {"server_image": "standin.sif", "client_image": "standin.sif"} if runtime == "apptainer" else {}
    env = prepare(tmp_path, engine="ue5", simulator="standin", engines={"ue5": images})
    if images:
        (tmp_path / "standin.sif").hardlink_to(request.getfixturevalue("standin_sif"))
    options = ("--runtime", runtime, "--agent", "link/code/agent.py", "--out", "study")
    run = orchestrator("run", *options, cwd=tmp_path, env=env)
    assert run.returncode == 0, run.stderr
    assert (tmp_path / "study/agent-home/ue5/notes").read_text() == "weights 0\n" * 2
    saved = [file.name for file in tmp_path.glob("study/agent-home/ue5/working-folder/*/*")]
    could_write = os.geteuid() == 0 or bool(images)
    assert saved == ["beside-the-config"] * could_write
    assert ("is saved in its home" in run.stderr) == could_write


@pytest.mark.docker
def test_compose_runs_two_agents_on_two_engines_from_paths_with_links_and_tildes(tmp_path):
    agents = {"a": {"file": "link/code/agent.py"}, "b": {"file": "~/../link/code/agent.py"}}
    env = prepare(tmp_path, engine="both", agents=agents)
    if os.geteuid() == 0:
        for folder in (tmp_path, tmp_path / "studies"):
            shutil.chown(folder, 4321, 4321)
    with compose_up(tmp_path, env) as up:
        up.wait(300)
    assert (tmp_path / "studies/compose/summary.json").exists(), (tmp_path / "up.log").read_text()
    slots = [f"{agent}.{engine}" for agent in "ab" for engine in ("ue4", "ue5")]
    services = yaml.safe_load((tmp_path / "compose.yaml").read_text())["services"]
    for slot in slots:
        assert services[f"{slot}-server"]["network_mode"] == f"service:{slot}-client"
        assert services[f"{slot}-client"]["image"].endswith(slot[2:])
        assert (tmp_path / f"studies/agent-home-{slot}/notes").read_text() == "weights 0\n" * 2


@pytest.mark.docker
@pytest.mark.parametrize("runtime", ["docker", "compose"])
def test_an_agent_with_a_network_reaches_out_and_nothing_reaches_its_server(tmp_path, runtime):
    docker = connect()
    serve = ["bash", "-c", '"$BOX_PYTHON" -m http.server 8000']
    with contextlib.ExitStack() as stack:
        peer = docker.containers.run(STANDIN_IMAGE, serve, detach=True)
        stack.callback(peer.remove, force=True)

        def address(container):
            container.reload()
            return container.attrs["NetworkSettings"]["Networks"]["bridge"]["IPAddress"]

        def open_ports(target, *ports):
            command = ["bash", "-c", '"$BOX_PYTHON" -c "$0" "$@"', KNOCK, address(target), *map(str, ports)]
            return json.loads(peer.exec_run(command).output)

        agent = {"file": "link/code/agent.py", "network": True, "env": {"PEER": address(peer)}}
        env = prepare(tmp_path, engine="ue4", agent=agent, seeds=1, traffic="seeded")
        if runtime == "compose":
            run, home = stack.enter_context(compose_up(tmp_path, env)), tmp_path / "studies/agent-home-ue4"
            label = f"com.docker.compose.project=test-{StudyFolder(tmp_path).label}"
        else:
            command = [sys.executable, "-m", "orchestrator", "run", "--runtime", "docker", "--out", "study"]
            run = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, env=os.environ | env))
            stack.callback(run.terminate)
            home, label = (
                tmp_path / "study/agent-home/ue4",
                f"{STUDY_LABEL}={StudyFolder(tmp_path / 'study').label}",
            )
        wait_until(lambda: (home / "holding").exists() or run.poll() is not None)
        (client,) = (
            each for each in docker.containers.list(filters={"label": label}) if "client" in each.name
        )
        # The stand-in keeps to loopback, so this plays a real server, which binds every interface.
        client.exec_run(serve, detach=True)
        knock_from_inside = ["bash", "-c", '"$BOX_PYTHON" -c "$0" "$@"', KNOCK, address(client), "8000"]
        wait_until(lambda: json.loads(client.exec_run(knock_from_inside).output))
        assert open_ports(client, 2000, 2003, 8000) == [] and open_ports(peer, 8000) == [8000]
        (home / "holding").unlink()
        assert run.wait(120) == 0


@pytest.mark.docker
def test_a_rendering_server_in_a_container_is_pointed_to_nvidias_vulkan_driver(tmp_path):
    """The stand-in's image plays the official one. This Docker has no GPU to give, so the slot gets none."""
    node = Node(tmp_path, runtime="docker")
    release, profile = node.release_folder, tmp_path / "profile.yaml"
    (release / "CarlaUE4.sh").write_text('cat "$VK_ICD_FILENAMES"; exit 1')
    profile.write_text(profile.read_text().replace("/home/carla", str(release)))
    node.config["agent"] = "reference"
    engine = {"server_image": STANDIN_IMAGE, "server_mounts": [str(release)], "profile": "profile.yaml"}
    node.config["engines"] = {"ue4": engine}
    config = load_config(node.save())
    arms = resolve_arms(config)
    node.study.mkdir()
    with (
        open_slot(RunContext.of(config.execution, arms, StudyFolder(node.study)), arms["ue4"], None) as slot,
        pytest.raises(LaunchFailed, match='"library_path": "libGLX_nvidia'),
    ):
        slot.servers.launch()


def test_auto_prefers_the_nvidia_runtime_then_cdi(tmp_path):
    info = {"Runtimes": {"runc": {}}, "CDISpecDirs": [str(tmp_path)]}
    assert chosen_form("auto", info) == "gpus"
    (tmp_path / "nvidia.yaml").touch()
    assert chosen_form("auto", info) == "cdi"
    assert chosen_form("auto", info | {"CDISpecDirs": []}) == "gpus"
    assert chosen_form("auto", info | {"Runtimes": {"nvidia": {}}}) == "runtime"
    assert chosen_form("gpus", info) == "gpus"


@pytest.mark.parametrize(
    ("form", "runtime", "devices"),
    [
        ("runtime", "nvidia", []),
        ("cdi", None, [("cdi", ["nvidia.com/gpu=${UE5_GPU:-0}"])]),
        ("gpus", None, [("nvidia", ["${UE5_GPU:-0}"])]),
    ],
)
def test_compose_honours_gpu_request(tmp_path, form, runtime, devices):
    config = {"simulator": "carla", "engine": "ue5", "routes": "town10hd-10", "gpu_request": form}
    (tmp_path / "orchestrator.yaml").write_text(yaml.safe_dump(config))
    server = yaml.safe_load(compose_job(tmp_path / "orchestrator.yaml", "run"))["services"]["ue5-server"]
    asked = server.get("deploy", {}).get("resources", {}).get("reservations", {}).get("devices", [])
    assert (server.get("runtime"), [(each["driver"], each["device_ids"]) for each in asked]) == (
        runtime,
        devices,
    )
    assert server["environment"]["NVIDIA_VISIBLE_DEVICES"] == "${UE5_GPU:-0}"


def test_an_apptainer_server_gets_no_mounts_of_the_site_and_its_images_own_graphics_libraries(
    tmp_path, monkeypatch
):
    """A program in Apptainer's place notes how it was called."""
    node = Node(tmp_path, runtime="apptainer")
    program = node.release_folder / "apptainer"
    program.write_text('#!/bin/bash\n{ echo "$*"; env; } >"$(dirname "${@: -1}")/call"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", node.env["PATH"])
    monkeypatch.setenv("APPTAINER_BIND", "/home")
    config = load_config(node.save())
    spec = slot_spec(resolve_arms(config)["ue4"], config.execution, node.study).on_gpu(A)
    for role in spec.containers:
        (node.scratch / role).mkdir()
    with ApptainerRuntime("test").open(spec, node.scratch):
        pass
    call = (node.scratch / "server/call").read_text()
    assert "home,bind-paths,hostfs" in call and "--nv" in call and "APPTAINER_BIND=" not in call
    assert "APPTAINERENV_LD_LIBRARY_PATH=/usr/lib/x86_64-linux-gnu\n" in call
