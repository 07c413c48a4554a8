from dataclasses import replace

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.config.loading import load_config, load_config_to_drive
from orchestrator.config.resolving import resolve_arms
from routekit.errors import InputError
from tests.support import ROOT

CLEAN = "seeds: 3\ntraffic: none\nroutes: données/routes.xml\nroute_ids: ['7']\nagent:\n  file: reference\n"


@pytest.fixture
def load(tmp_path):
    (tmp_path / "données").mkdir()
    (tmp_path / "données" / "routes.xml").touch()

    def _load(content, **flags):
        (tmp_path / "my study.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
        return load_config(tmp_path / "my study.yaml", flags)

    return _load


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        "---\n# my study\n" + CLEAN.replace("3", "3  # for now") + "rules:\n",
        CLEAN.replace("none", "None").replace("reference", "Reference"),
        CLEAN.replace("'7'", "7").replace("3", "'3'"),
        CLEAN.replace("agent:\n  file:", "agent:"),
        CLEAN + "  config:\n  env:\n    # DEBUG: 1\nlimits:\ndesign:\n  question:\nrendering: Yes\n",
        CLEAN.replace("données", "~/données"),
    ],
)
def test_a_config_as_people_save_it_equals_the_clean_one(load, saved, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert load(saved) == load(CLEAN)
    assert load(saved).routes == tmp_path / "données" / "routes.xml"


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("seed: 3", 'unknown key "seed"; did you mean "seeds"?'),
        ("engines: {ue5: {pyton: x}}", 'unknown key "engines.ue5.pyton"; did you mean "python"?'),
        ("slurm: {zzz: 1}", "the keys here are jobs, partition"),
        ("1: 2", "1"),
        ("seeds: 0", "seeds: should be greater than or equal to 1"),
        ("seeds: 2\nseeds: 3", 'line 2: "seeds" is set twice'),
        ("traffic: heavy", "'seeded', 'none' or 'official'"),
        ("rules: leaderboard-3", "leaderboard-2.0, leaderboard-2.1, bench2drive"),
        ("routes: absent.xml", "absent.xml does not exist"),
        ("routes: ~routes.xml", "~routes.xml does not exist"),
        ("engines: 3", "should hold `name: value` lines"),
        ("seeds: [1", "not valid YAML at line 1"),
        ("traffic: none\nseeds:1\nreruns: 0", "not valid YAML at line 2 or 3"),
        ("agent:\n\tfile: x", "line 2"),
        ("out: é".encode("latin-1"), "not valid UTF-8 YAML"),
        ("just words", "holds no `key: value` lines"),
        ("simulator: carla", "a real server needs `routes`"),
        ("a: " + "[" * 5000, "nested more than 20 deep"),
        ("a: &a [*a, *a]", "aliases expand"),
        ("#" * 300_000, "larger than 256 KiB"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_mistake_names_the_file_and_reads_like_advice(load, content, advice):
    with pytest.raises(InputError) as raised:
        load(content)
    assert "my study.yaml" in str(raised.value)
    assert advice in str(raised.value)


def test_a_mistake_in_the_file_is_not_put_down_to_the_output_folder(load):
    with pytest.raises(InputError, match=r'my study\.yaml: unknown key "seed"'):
        load("seed: 3", out="studies")


@pytest.mark.parametrize(
    ("name", "content", "options", "said"),
    [
        ("orchestrator.yml", "agent: reference", {}, "There is no orchestrator.yaml in {}"),
        ("orchestrator.yaml", "seeds: 1", {}, "orchestrator.yaml names no agent"),
        ("orchestrator.yaml", "agent: noisy", {}, None),
        ("orchestrator.yaml", "seeds: 1", {"agent": "noisy"}, None),
    ],
)
def test_the_default_agent_never_drives_unannounced(
    tmp_path, monkeypatch, caplog, name, content, options, said
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_text(content)
    load_config_to_drive(None, options)
    causes = [message.partition(", so the built-in agent `noisy` drives")[0] for message in caplog.messages]
    assert causes == ([said.format(tmp_path)] if said else [])


def test_text_that_looks_like_a_number_stays_as_it_was_written(load):
    config = load("route_ids: [010, 007]\nseeds: 010\nagent: {config: 1.10, env: {A: true, B: 2024-01-02}}")
    [agent] = config.agents.values()
    assert (config.route_ids, config.seeds, agent.config) == (["010", "007"], 10, "1.10")
    assert agent.env == {"A": "true", "B": "2024-01-02"}


def test_flags_override_the_file_and_are_relative_to_the_working_folder(load, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path / "données")
    (tmp_path / "données" / "mine.py").touch()
    config = load(CLEAN, seeds=5, reruns=None, route_ids=[], agent="mine.py", agent_config="weights")
    assert (config.seeds, config.reruns, config.route_ids) == (5, 1, ["7"])
    assert config.agents["mine"].file == str(tmp_path / "données" / "mine.py")
    assert config.agents["mine"].workdir == tmp_path / "données"


def test_a_config_that_names_a_real_server_never_falls_back_to_the_stand_in_or_the_executor(load):
    config = load(CLEAN + "engines: {ue5: {server_image: carlasim/carla:0.10.0}}")
    assert config.real
    with pytest.raises(InputError, match="LEADERBOARD_ROOT"):
        resolve_arms(config)


def test_rules_follow_the_agents_profile_and_only_stated_limits_change(load):
    (ue4, ue5) = resolve_arms(load("agent: {profile: bench2drive}\nlimits: {max_ticks: null}")).values()
    assert replace(ue4.setup, engine=ue5.setup.engine) == ue5.setup
    assert (ue4.setup.rules, ue4.setup.limits.blocked_s, ue4.setup.limits.max_ticks) == (
        "bench2drive",
        60,
        None,
    )


@pytest.mark.parametrize("name", ["standin", "gpu-node"])
def test_the_shipped_configs_load(name):
    assert load_config(ROOT / "configs" / f"{name}.yaml").real == (name != "standin")


KEYS = st.sampled_from(
    [
        "seeds",
        "agent",
        "agents",
        "engine",
        "profile",
        "weather",
        "file",
        "engines",
        "ue4",
        "routes",
        "limits",
        "env",
        "out",
        "design",
        "x",
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(KEYS, VALUES, max_size=3))
def test_any_yaml_is_a_config_or_bad_input(tmp_path_factory, data):
    file = tmp_path_factory.getbasetemp() / "any.yaml"
    file.write_text(yaml.safe_dump(data))
    try:
        assert load_config(file).seeds >= 1
    except InputError as error:
        assert str(error)
