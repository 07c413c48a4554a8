"""The real Traffic Manager loses wake-ups, because its threads are held where the scheduler can hold them."""

import shutil
import subprocess
from pathlib import Path

import pytest

from routekit.trace import read_trace
from tests.executor_ue5.drives import drive, episode_of, official_checkouts, setup_of
from tests.support import client_python, needs, standin

REPEATED = "the Traffic Manager lost a wake-up"


@pytest.fixture(scope="module")
def late_sleepers(tmp_path_factory):
    needs(shutil.which("cc"), "a C compiler")
    libraries = [tmp_path_factory.mktemp("late") / name for name in ("worker.so", "caller.so")]
    for caller, library in enumerate(libraries):
        source = Path(__file__).with_name("late_sleeper.c")
        subprocess.run(
            ["cc", "-shared", "-fPIC", f"-DCALLER={caller}", source, "-o", library, "-ldl"], check=True
        )
    return libraries


@pytest.mark.parametrize(
    ("harness", "client", "traffic"),
    [
        ("executor_ue5", "0.10.0", "seeded"),
        ("executor_ue5", "0.9.16", "seeded"),
        ("leaderboard_ue4", "0.9.15", "official"),
        ("leaderboard_ue4", "0.10.0", "none"),
    ],
)
def test_lost_wake_ups_neither_hang_nor_change_a_drive(
    late_sleepers, tmp_path, monkeypatch, harness, client, traffic
):
    python, checkouts = client_python(client), official_checkouts() if harness == "leaderboard_ue4" else None
    with standin(f"--profile={client if client == '0.9.16' else '0.9.15'}") as port:
        episode = episode_of(port, setup_of(traffic=traffic, checkouts=checkouts), stop_after_s=8)

        def ticks_and_log(name):
            assert drive(episode, tmp_path / name, harness=harness, python=python).outcome == "scored"
            ticks = [tick._replace(frame=0) for tick in read_trace(tmp_path / name).ticks()]
            return ticks, (tmp_path / name / "log").read_text()

        undisturbed, _ = ticks_and_log("undisturbed")
        for library in late_sleepers:
            monkeypatch.setenv("LD_PRELOAD", str(library))
            ticks, log = ticks_and_log(library.stem)
            assert REPEATED in log
            assert ticks == undisturbed
