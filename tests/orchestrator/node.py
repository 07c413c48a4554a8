"""A made-up GPU node: an unpacked release that starts the stand-in, and an nvidia-smi that sees it."""

import os
import sys

from tests.orchestrator.rig import Rig, lines
from tests.support import ROOT

# Like CARLA's, it starts the server as a child and passes no signal on.
LAUNCHER = """\
cd "$(dirname "$0")"
echo "$*" >>launches
trap '' TERM INT
for option; do
    case $option in
    -carla-rpc-port=*) port=${option#*=} ;;
    -graphicsadapter=*) card=$(sed -n "$((${option#*=} + 1))p" adapters) ;;
    esac
done
echo "$card" >"placed/$$"
PYTHONPATH=ROOT PYTHON -m carla_standin --port "$port" $(cat "faults$card" 2>/dev/null)
exit $?
"""
NVIDIA_SMI = """\
#!/usr/bin/env bash
cd "$(dirname "$0")"
[[ $1 == -q ]] || exec cat cards.csv
echo '<?xml version="1.0" ?>'
echo '<!DOCTYPE nvidia_smi_log SYSTEM "nvsmi_device_v12.dtd">'
echo '<nvidia_smi_log>'
holds() { echo "<process_info><pid>$1</pid><used_memory>$2 MiB</used_memory></process_info>"; }
while IFS=', ' read -r _ uuid _; do
    echo "<gpu><uuid>$uuid</uuid><processes>"
    holds 1 70000 # a neighbour's job
    for server in $(ls placed); do
        holds "$server" "$([[ $(<"placed/$server") == "$uuid" ]] && echo 5180 || echo 6)"
    done
    echo '</processes></gpu>'
done <cards.csv
echo '</nvidia_smi_log>'
"""
A, B, C = CARDS = ["GPU-aaaa-0", "GPU-bbbb-1", "GPU-cccc-2"]


class Node(Rig):
    """`adapters` are the cards in Vulkan's order."""

    def __init__(self, folder, free_gb=(), adapters=CARDS, **settings):
        self.release_folder = release = folder / "CARLA 0.9.15"
        real = {
            "routes": str(ROOT / "orchestrator/data/routes.xml"),
            "harness": "executor",
            "engines": {"ue4": {"release": str(release), "profile": "profile.yaml"}},
        }
        super().__init__(folder, **{**real, **settings})
        profile = (ROOT / "orchestrator/data/engines/0.9.15.yaml").read_text()
        profile += "client_versions: [0.9.15, 0.10.0]\n"  # its server is the stand-in
        (folder / "profile.yaml").write_text(profile.replace("towns: [", "towns: [Gridley, "))
        binary = release / "CarlaUE4/Binaries/Linux/CarlaUE4-Linux-Shipping"
        binary.parent.mkdir(parents=True)
        binary.touch()
        (release / "placed").mkdir()
        launcher = LAUNCHER.replace("ROOT PYTHON", f"'{ROOT}' '{sys.executable}'")
        (release / "CarlaUE4.sh").write_text(launcher)
        (release / "adapters").write_text(lines(adapters))
        (release / "nvidia-smi").write_text(NVIDIA_SMI)
        (release / "nvidia-smi").chmod(0o755)
        self.set_free_memory(free_gb)
        self.env["PATH"] = f"{release}{os.pathsep}{os.environ['PATH']}"

    def set_free_memory(self, free_gb):
        rows = (f"{i}, {CARDS[i]}, NVIDIA RTX A6000, 580.178.04, {gb * 1024}" for i, gb in enumerate(free_gb))
        (self.release_folder / "cards.csv").write_text(lines(rows))

    def fail(self, fault, on):
        (self.release_folder / f"faults{on}").write_text(f"--fault {fault}")

    def launches(self):
        file = self.release_folder / "launches"
        return file.read_text().splitlines() if file.exists() else []
