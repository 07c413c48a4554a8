"""What a server's log and exit status say about why it failed, and what to do about it."""

import signal
from dataclasses import dataclass

BANNER = "Disabling core dumps"
HARMLESS = "xdg-user-dir"  # the official images print that they lack it, after the banner
KILLED = 128 + signal.SIGKILL  # as a shell reports it


@dataclass(frozen=True)
class Diagnosis:
    cause: str
    remedy: str = ""
    hopeless: bool = False  # no relaunch can help

    def __str__(self) -> str:
        return f"{self.cause}; {self.remedy}" if self.remedy else self.cause


VULKAN_REMEDY = (
    "check that `vulkaninfo` lists the GPU, with a driver new enough for this release; under Docker, try another "
    "`gpu_request`; an agent without cameras can use `rendering: false`"
)
NO_VULKAN_DEVICE = Diagnosis("Vulkan offers it no GPU that it can use", VULKAN_REMEDY, hopeless=True)
ROOT_USER = Diagnosis(
    "Unreal refuses to run as root", "run as an ordinary user, or use `runtime: docker`", hopeless=True
)
OUT_OF_MEMORY = Diagnosis("it was killed for lack of memory", "use fewer slots, or allow the job more RAM")

# The first line that matches decides, so a cause comes before the crash that it leads to.
KNOWN_LINES = {
    "Refusing to run with the root privileges": ROOT_USER,
    ".sh: Permission denied": Diagnosis(
        "its launcher is not readable by this user",
        "make the release readable (chmod -R a+rX); under Apptainer, do so in the `%post` of a definition file",
        hopeless=True,
    ),
    "Vulkan failed to select physical device": NO_VULKAN_DEVICE,
    "Vulkan device could not be created": NO_VULKAN_DEVICE,
    "No space left on device": Diagnosis(
        "the disk is full", "free some space, then repeat the command", hopeless=True
    ),
    "Address already in use": Diagnosis("one of its ports is taken", "the next launch picks other ports"),
    "timed out waiting for RenderThread": Diagnosis(
        "its render thread never started on this GPU",
        "data-centre cards such as the H100 do this; leave the card out with `gpus`, or use an RTX or A10",
    ),
    "Out of memory on Vulkan": Diagnosis("it ran out of GPU memory", "use fewer slots on each GPU"),
    "VK_ERROR_DEVICE_LOST": Diagnosis(
        "it lost the GPU (VK_ERROR_DEVICE_LOST)", "check the driver with nvidia-smi"
    ),
    "Signal 11 caught": Diagnosis("it crashed with signal 11", "CARLA does so at random, so it is retried"),
}


def diagnose(log: str, status: int | None, *, launching: bool, out_of_memory: bool) -> Diagnosis | None:
    """Why the server failed. `status` is None if it still runs; then only a known log line gives an answer."""
    known = next((diagnosis for line, diagnosis in KNOWN_LINES.items() if line in log), None)
    if known or status is None:
        return known
    if out_of_memory:
        return OUT_OF_MEMORY
    lines = [line for line in log.splitlines() if line.strip() and HARMLESS not in line]
    last_line = lines[-1] if lines else ""
    if launching and BANNER in last_line and status < 128:
        return Diagnosis(
            "it quit right after its banner, as it does with no usable Vulkan driver", VULKAN_REMEDY
        )
    said = f', after "{last_line[-200:]}"' if launching and last_line else ""
    return Diagnosis(f"it {describe_exit(status)}{said}")


def crashed(status: int | None) -> bool:
    """Whether a signal ended the process."""
    return status is not None and status > 128


def describe_exit(status: int) -> str:
    """A shell's exit status in words."""
    if status - 128 in signal.Signals.__members__.values():
        return f"was ended by {signal.Signals(status - 128).name}"
    return f"exited with status {status}"
