"""What the seed decides of lights and of official cars, on live stand-in servers."""

import itertools
from dataclasses import replace

import pytest

from routekit.world.traffic import traffic_flags
from tests.executor_ue5.drives import (
    agent_file,
    drive,
    episode_of,
    official_checkouts,
    seen_by_agent,
    setup_of,
)

EXECUTOR, EVALUATOR = "executor_ue5", "leaderboard_ue4"
WATCHER = """
    def setup(self, _):
        self.states = []
    def run_step(self, *_):
        actors = CarlaDataProvider.get_world().get_actors()
        lights = sorted(actors.filter("*traffic_light"), key=lambda light: light.get_opendrive_id())
        self.states.append("".join(str(light.state)[0] for light in lights))
        if len(self.states) == 1:
            ids = [light.id for light in lights]
            self.groups = [[ids.index(other.id) for other in light.get_group_traffic_lights()] for light in lights]
        cars = [car for car in actors.filter("vehicle.*") if car.attributes["role_name"] == "background"]
        keep(
            states=self.states,
            groups=self.groups,
            times=[[light.get_green_time(), light.get_yellow_time(), light.get_red_time()] for light in lights],
            cars=[[car.type_id, car.attributes["color"]] for car in sorted(cars, key=lambda car: car.id)],
        )
        return carla.VehicleControl(brake=1.0)
"""


@pytest.fixture
def watch(ports, tmp_path):
    agent = agent_file(
        tmp_path, WATCHER, "from srunner.scenariomanager.carla_data_provider import CarlaDataProvider"
    )
    folders = (tmp_path / str(number) for number in itertools.count())

    def run(traffic, seed=0, engine="ue4", harness=EXECUTOR, seconds=0.2, match_models=False):
        checkouts = official_checkouts() if harness == EVALUATOR or traffic == "official" else None
        setup = replace(setup_of(agent, traffic, checkouts), match_models=match_models)
        episode, folder = (
            episode_of(ports[engine], setup, engine=engine, seed=seed, stop_after_s=seconds),
            next(folders),
        )
        assert drive(episode, folder, harness=harness).flags == []
        return {**seen_by_agent(folder), "models": episode.server.traffic_blueprints}

    return run


def test_the_seed_sets_the_lights_phase_alike_on_both_engines(watch):
    first, other_seed, other_engine = (
        watch("seeded", seed, engine, seconds=11)["states"]
        for seed, engine in [(0, "ue4"), (1, "ue4"), (0, "ue5")]
    )
    assert first == other_engine != other_seed


def test_both_harnesses_meet_the_same_phase(watch):
    assert (
        watch("seeded", 2, seconds=11)["states"]
        == watch("seeded", 2, harness=EVALUATOR, seconds=11)["states"]
    )


def test_seeded_lights_run_the_towns_own_cycle_from_a_later_point(watch):
    plain, seeded = watch("none", seconds=75), watch("seeded", 3, seconds=12)
    assert seeded["times"] == plain["times"] and seeded["states"][0] != plain["states"][0]
    for group in {tuple(group) for group in plain["groups"]}:
        whole, part = (
            " ".join("".join(row[light] for light in group) for row in run["states"])
            for run in (plain, seeded)
        )
        assert part in whole


def test_without_traffic_the_seed_leaves_the_lights_alone(watch):
    assert watch("none", 0)["states"] == watch("none", 3)["states"]


def test_lights_that_ignore_the_seed_are_flagged():
    assert traffic_flags({"traffic": {"unset_lights": 2}}) == [
        "the lights of 2 junctions did not take the seed's phase"
    ]


def test_official_cars_match_across_engines_and_harnesses(watch):
    def cars(*how, **options):
        seen = watch("official", *how, match_models=True, **options)
        return [(seen["models"].index(model), colour) for model, colour in seen["cars"]]

    first = cars(0, "ue4", EVALUATOR)
    assert len(first) >= 4 and first == cars(0, "ue5", EXECUTOR) != cars(1, "ue5", EXECUTOR)


def test_with_one_catalogue_official_cars_are_upstreams_own_draw(watch):
    """Upstream draws them from a generator that the seed does not reach."""
    assert watch("official", 0, harness=EVALUATOR)["cars"] == watch("official", 1)["cars"] != []
