import pytest

from orchestrator.config.loading import load_config
from routekit.errors import InputError

SHARED_SECTION = (
    "agents: {a: &one {file: reference, env: {A: '1'}}, b: *one, c: noisy}\nlimits: {blocked_s: 9}"
)


@pytest.fixture
def load(tmp_path, monkeypatch):
    """The config lies in another folder than the working one."""
    (tmp_path / "configs").mkdir()
    monkeypatch.chdir(tmp_path)

    def load(*overrides, text=SHARED_SECTION, **options):
        (tmp_path / "configs/c.yaml").write_text(text)
        return load_config("configs/c.yaml", {"overrides": list(overrides), **options})

    return load


def test_a_key_changes_and_its_neighbours_stay(load):
    config = load("limits.max_ticks=40", "route_ids=[010, 2]", "engines.0.9.16.linear_steering=true")
    assert (config.limits.max_ticks, config.limits.blocked_s, config.route_ids) == (40, 9, ["010", "2"])
    assert config.engines["0.9.16"].linear_steering


def test_an_agents_key_is_set_for_all_or_for_one_and_text_stays_text(load):
    agents = load("agent.config=[a]: b=c #d", "agents.b.env.file=[no]").agents
    assert {agent.config for agent in agents.values()} == {"[a]: b=c #d"}
    assert [agent.env for agent in agents.values()] == [{"A": "1"}, {"A": "1", "file": "[no]"}, {}]


def test_null_declares_a_secret_and_removes_an_attribute_as_it_does_in_the_file(load):
    overrides = ("agent.env.HF_TOKEN=null", "agent.sensor_attributes.sensor.lidar.ray_cast.range=null")
    [agent] = load(*overrides, text="agent: reference").agents.values()
    assert agent.env == {"HF_TOKEN": None}
    assert agent.sensor_attributes == {"sensor.lidar.ray_cast": {"range": None}}


def test_paths_start_at_the_working_folder(load, tmp_path):
    (tmp_path / "mine.py").touch()
    [agent] = load("agent=mine.py", "agent.python_path=[configs]", text="agent: reference").agents.values()
    assert (agent.file, agent.python_path) == (str(tmp_path / "mine.py"), [tmp_path / "configs"])


@pytest.mark.parametrize(
    ("overrides", "advice"),
    [
        (["seeds"], "takes KEY=VALUE"),
        (["limits.max_tick=4"], 'did you mean "max_ticks"'),
        (["engines.ue4.pythn=x"], 'did you mean "python"'),
        (["seeds=many"], "--set seeds: should be a valid integer"),
        (["gpus=0,1"], r"in brackets, as in --set 'gpus=\[0,1\]'"),
        (["limits={max_ticks: 4}"], "is a section; .* --set limits.KEY=VALUE"),
        (["engines.ue4=2000"], "is a section; .* --set engines.ue4.profile=VALUE"),
        (["seeds.of=2"], "seeds: should be a valid integer"),
        (["gpus=[0"], "--set gpus is not valid"),
        (["seeds=2", "seeds=3"], "given twice"),
        (["slots=2"], "also given by its own option"),
    ],
)
def test_a_mistake_is_named(load, overrides, advice):
    with pytest.raises(InputError, match=advice):
        load(*overrides, slots=1)
