"""The process runtime on an unpacked release, and which cards its slots get."""

import json

import pytest

from orchestrator.config.loading import load_config
from orchestrator.config.resolving import resolve_arms
from orchestrator.errors import Unavailable
from orchestrator.runtimes.vulkan import AdapterSearch
from orchestrator.scheduling import capacity, load
from routekit.errors import InputError
from tests.orchestrator.node import A, B, C, Node
from tests.orchestrator.rig import Rig


def test_a_release_runs_without_a_gpu_and_is_labelled_by_what_its_server_is(tmp_path):
    node = Node(tmp_path, rendering=False, seeds=2)
    profile = tmp_path / "profile.yaml"
    profile.write_text(profile.read_text().replace("reuse_server: true", "reuse_server: false"))
    run = node.run()
    assert run.returncode == 0, run.stderr
    assert node.summary()["simulator"] == "standin" and "stand-in" in run.stdout
    assert [launch.split()[0] for launch in node.launches()] == ["-nullrhi"] * 2, "a server for each episode"
    node.assert_nothing_is_left()

    (node.release_folder / "CarlaUE4/Binaries/Linux/CarlaUE4-Linux-Shipping").write_text("another build")
    refusal = node.run()
    assert refusal.returncode == 2 and "ue4 server build: was" in refusal.stderr


def test_without_rendering_an_agent_that_asks_for_a_camera_is_refused_before_any_launch(tmp_path):
    node = Node(tmp_path, rendering=False)
    node.config["agent"]["env"]["SENSORS"] = "camera"
    run = node.run()
    assert run.returncode == 2 and "asks for a camera" in run.stderr
    assert node.launches() == []


def test_without_rendering_a_camera_that_shows_only_after_set_up_is_refused_and_not_retried(tmp_path):
    node = Node(tmp_path, rendering=False)
    source = node.agent_file.read_text()
    node.agent_file.write_text(
        source.replace("self.ticks = 0", "self.ticks = 0; os.environ['SENSORS'] = 'camera'")
    )
    run = node.run()
    assert run.returncode == 2 and "asks for a camera" in run.stderr
    assert node.outcomes() == ["refused"]


def test_server_and_agent_share_the_chosen_card_though_vulkan_numbers_it_otherwise(tmp_path):
    node = Node(tmp_path, free_gb=[40, 40, 40], adapters=["llvmpipe", A, B, C], gpus=[2])
    run = node.run()
    assert run.returncode == 0, run.stderr
    assert f"it runs on {B}, not on {C}" in run.stderr
    assert [launch.split()[-1] for launch in node.launches()] == ["-graphicsadapter=2", "-graphicsadapter=3"]
    assert node.drives()[0][1] == node.results()[0]["gpu"] == C
    assert json.loads((node.study / "study.json").read_text())["settings"]["gpus"] == [
        "NVIDIA RTX A6000, driver 580.178.04"
    ]


def test_a_server_that_always_lands_on_another_card_drives_nothing(tmp_path):
    node = Node(tmp_path, free_gb=[40, 40], adapters=[B] * 3, gpus=[A])
    run = node.run()
    assert run.returncode == 1 and f"it runs on {B}, not on {A}" in run.stderr
    assert node.drives() == []


def test_a_server_on_the_software_device_is_not_taken_for_one_on_every_card(tmp_path):
    node = Node(tmp_path, free_gb=[40, 40], adapters=["llvmpipe", A, B], gpus=[0])
    run = node.run()
    assert run.returncode == 0 and "it runs on no GPU" in run.stderr, run.stderr
    assert [launch[-1] for launch in node.launches()] == ["0", "1"]


def test_a_failed_launch_moves_on_to_the_next_adapter(tmp_path):
    node = Node(tmp_path, free_gb=[40], adapters=["llvmpipe", A])
    launcher = node.release_folder / "CarlaUE4.sh"
    refusal = '[[ $card == GPU* ]] || { echo "Vulkan failed to select physical device"; exit 1; }\n'
    launcher.write_text(launcher.read_text().replace('echo "$card"', f'{refusal}echo "$card"'))
    assert node.run().returncode == 0
    assert [launch[-1] for launch in node.launches()] == ["0", "1"]


def test_a_launch_that_fails_by_chance_does_not_lose_the_right_adapter(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", Node(tmp_path, [40, 40, 40]).env["PATH"])
    search = AdapterSearch(B)
    search.launch_failed()
    assert search.current == 2
    search.landed_on(C)
    assert search.current == 1
    search.confirm()
    search.launch_failed()
    assert search.current == 1
    hidden = AdapterSearch(B)
    hidden.launch_failed()
    assert not hidden.cannot_verify() and hidden.current == 1 and hidden.cannot_verify()


@pytest.mark.parametrize(
    ("ram_gb", "slots", "cards"), [(30, None, [A, B]), (8, None, [A]), (8, 3, [A, B, C])]
)
def test_slots_are_fitted_to_free_ram_unless_their_number_is_given(
    tmp_path, monkeypatch, ram_gb, slots, cards
):
    assert cards_of(Node(tmp_path, [40, 40, 40], slots=slots), monkeypatch, ram_gb) == cards


def test_free_ram_heeds_the_limit_of_a_control_group(tmp_path, monkeypatch):
    (tmp_path / "memory").mkdir()
    for file in ("memory.max", "memory/memory.limit_in_bytes"):
        (tmp_path / file).write_text(f"{2**26}\n")
    (tmp_path / "memory.stat").write_text(f"anon {2**25}\nfile {2**24}\n")
    (tmp_path / "memory/memory.stat").write_text(f"total_rss {2**25}\ntotal_cache {2**24}\n")
    monkeypatch.setattr(load, "CGROUPS", tmp_path)
    assert load.free_ram_gb() == 1 / 32


def test_on_one_slot_the_engines_take_turns(tmp_path):
    rig = Rig(tmp_path, agent=["", "hold()"], engine="both")
    with rig.held():
        assert len(rig.drives()) == 2
        assert len(rig.processes("carla_standin")) == 1


def test_smoke_remembers_the_gpu_memory_that_one_slot_took(tmp_path, monkeypatch):
    taken = "(STAGE / 'CARLA 0.9.15/cards.csv').write_text(f'0, {}, RTX, 580, {{22 * 1024}}'); time.sleep(2)"
    node = Node(tmp_path, free_gb=[40], agent=[taken.format(A)], slots=8)
    assert json.loads(node.command("smoke", "--json").stdout)["peak_gpu_gb"] == 18
    node.set_free_memory([48])
    assert cards_of(node, monkeypatch) == [A, A]


def cards_of(node, monkeypatch, ram_gb=500):
    monkeypatch.setattr(capacity, "free_ram_gb", lambda: ram_gb)
    for name in ("PATH", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, node.env[name])
    config = load_config(node.save())
    return [
        card.uuid for card in capacity.worker_cards(list(resolve_arms(config).values()), config.execution)
    ]


@pytest.mark.parametrize(
    ("free_gb", "slots", "agent_gb", "cards"),
    [
        ([48, 24], 8, 10, [A, B, A]),
        ([48, 24], 2, 10, [A, B]),
        ([4, 24], 8, 10, [B]),
        ([4, 12], 8, 10, [B]),  # nothing fits, so the emptiest is tried
        ([48, 4, 48], None, None, [A, C]),  # an agent of unknown appetite gets a card to itself
    ],
)
def test_slots_are_fitted_to_free_memory(tmp_path, monkeypatch, free_gb, slots, agent_gb, cards):
    node = Node(tmp_path, free_gb, slots=slots)
    node.config["agent"]["vram_gb"] = agent_gb
    assert cards_of(node, monkeypatch) == cards


@pytest.mark.parametrize(("visible", "cards"), [("2,0", [C, A]), ("GPU-bb", [B]), ("1,-1,2", [B])])
def test_only_the_cards_in_cuda_visible_devices_are_used(tmp_path, monkeypatch, visible, cards):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert cards_of(Node(tmp_path, [40, 40, 40], slots=None), monkeypatch) == cards


@pytest.mark.parametrize("variable", [("CUDA_VISIBLE_DEVICES", ""), ("SLURM_JOB_ID", "7")])
def test_a_job_that_was_given_no_card_takes_none(tmp_path, monkeypatch, variable):
    monkeypatch.setenv(*variable)
    with pytest.raises(Unavailable, match="rendering: false"):
        cards_of(Node(tmp_path, [40]), monkeypatch)


def test_a_card_outside_the_allocation_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    with pytest.raises(InputError, match=f"no card 0 .* 1 \\({B}\\)"):
        cards_of(Node(tmp_path, [40, 40], gpus=[0]), monkeypatch)
