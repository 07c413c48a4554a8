"""One episode through the leaderboard 1.0 evaluator, while our recorder takes the trace.

    PYTHON -m benchmarks.leaderboard_1_0.evaluator FOLDER

Its route set-up, tick loop, criteria and statistics run as written. The shims adapt it to CARLA 0.9.15's client
and `agents` package, shorten the blocked limit if the episode does, and thin out the traffic.
"""

import importlib
import os
import sys
from argparse import Namespace
from pathlib import Path
from types import ModuleType, SimpleNamespace

from leaderboard_ue4.parity import CollisionCallback, check_parity
from routekit.episode.entry_point import AttemptFolder
from routekit.episode.file import EpisodeFile
from routekit.files import write_json
from routekit.rules import LEADERBOARD_1_0
from routekit.trace import Cause, Contact, read_trace
from routekit.world.recorder import Recorder
from routekit.world.scenarios.player import ScenarioPlayer

BACKGROUND_CARS = 25


def wrap(owner, name, wrapper, static=False):
    original = getattr(owner, name)

    def wrapped(*arguments, **options):
        return wrapper(original, *arguments, **options)

    setattr(owner, name, staticmethod(wrapped) if static else wrapped)


def import_evaluator(checkouts):
    """In 0.9.10 the route planner took an object that held the map and the resolution, and had a `setup`."""
    sys.dont_write_bytecode = True
    sys.path[:0] = [checkouts.leaderboard, checkouts.scenario_runner, checkouts.agents]
    planner = importlib.import_module("agents.navigation.global_route_planner").GlobalRoutePlanner
    wrap(planner, "__init__", lambda init, self, held: init(self, *held))
    planner.setup = lambda _: None
    holder = ModuleType("agents.navigation.global_route_planner_dao")
    holder.GlobalRoutePlannerDAO = lambda *held: held
    sys.modules[holder.__name__] = holder
    evaluator = importlib.import_module("leaderboard.leaderboard_evaluator")
    evaluator.pkg_resources = SimpleNamespace(get_distribution=lambda _: SimpleNamespace(version="0.9.15"))
    return evaluator


def adapt(evaluator, episode):
    provider, scenario = evaluator.CarlaDataProvider, sys.modules[evaluator.RouteScenario.__module__]
    cars = 0 if episode.setup.traffic == "none" else BACKGROUND_CARS

    def ego(request, _, *arguments, **options):
        return request(episode.server.ego_blueprint, *arguments, **options)

    def traffic(request, _, __, *arguments, **options):
        return request("vehicle.mini.*", cars, *arguments, **options)

    def blocked_test(test, *arguments, **options):
        if episode.setup.limits.blocked_s != LEADERBOARD_1_0.limits.blocked_s:
            options["below_threshold_max_time"] = episode.setup.limits.blocked_s
        return test(*arguments, **options)

    wrap(provider, "request_new_actor", ego, static=True)
    wrap(provider, "request_new_batch_actors", traffic, static=True)
    wrap(scenario, "ActorSpeedAboveThresholdTest", blocked_test)


def options_for(folder, episode):
    """The town goes by the name that the map reports, which 0.9.10 gave without its folder."""
    points = "".join(f'<waypoint x="{x!r}" y="{y!r}" z="{z!r}"/>' for x, y, z in episode.route.keypoints)
    route = f'<route id="{episode.route.id}" town="Carla/Maps/{episode.server.map_name}">{points}</route>'
    (folder / "route.xml").write_text(f"<routes>{route}</routes>")
    write_json(folder / "scenarios.json", {"available_scenarios": []})
    return Namespace(
        host="127.0.0.1",
        port=episode.server.port,
        trafficManagerPort=episode.server.traffic_manager_port,
        trafficManagerSeed=episode.traffic_seed,
        timeout=120.0,
        debug=0,
        record="",
        routes=str(folder / "route.xml"),
        scenarios=str(folder / "scenarios.json"),
        repetitions=1,
        routes_subset="",
        agent=episode.setup.agent.source,
        agent_config=episode.setup.agent.config,
        track="SENSORS",
        resume=False,
        checkpoint=str(folder / "official.json"),
    )


class Watcher:
    """Records the drive, and never ends it."""

    def __init__(self, evaluator, episode, folder):
        self.evaluator, self.episode, self.folder = evaluator, episode, folder
        self.callbacks, self.said_over = [], []
        wrap(evaluator.RouteScenario, "_create_test_criteria", self.start)
        wrap(evaluator.ScenarioManager, "run_scenario", self.run)
        collision_test = sys.modules[evaluator.RouteScenario.__module__].CollisionTest
        wrap(collision_test, "_count_collisions", self.hear, static=True)

    def start(self, create, scenario):
        self.world = self.evaluator.CarlaDataProvider.get_world()
        ego, player = scenario.ego_vehicles[0], ScenarioPlayer(self.episode, False)
        self.recorder = Recorder(self.world, ego, self.episode, AttemptFolder(self.folder), player)
        return create(scenario)

    def hear(self, count, test, event):
        contact = Contact(event.frame, event.other_actor.id, event.other_actor.type_id)
        self.callbacks.append(CollisionCallback(contact, self.evaluator.GameTime.get_frame()))
        count(test, event)

    def run(self, run, manager):
        def tick(tick_once):
            self.said_over.append(
                self.recorder.tick(self.world.get_snapshot(), self.evaluator.GameTime.get_time())
            )
            tick_once()

        wrap(manager.scenario_tree, "tick_once", tick)
        self.crashed = False
        try:
            run(manager)
        except self.evaluator.AgentError:
            self.crashed = True
            raise
        finally:
            self.recorder.result(Cause.AGENT_CRASHED if self.crashed else None)
            self.recorder.close()

    def verdict(self, record):
        trace, limits = read_trace(self.folder), self.episode.setup.limits
        parity = check_parity(trace, record, LEADERBOARD_1_0, limits, self.callbacks)
        same_end = not any(self.said_over[:-1]) and self.said_over[-1] != self.crashed
        return {**parity._asdict(), "same_end": same_end, "record": record}


def main():
    folder = Path(sys.argv[1]).resolve()
    episode = EpisodeFile.read(folder)
    module, options = import_evaluator(episode.setup.checkouts), options_for(folder, episode)
    adapt(module, episode)
    watcher, statistics = Watcher(module, episode, folder), module.StatisticsManager()
    evaluator = module.LeaderboardEvaluator(options, statistics)
    evaluator._cleanup = lambda: None  # it would free the world's clock; the server goes with this process
    evaluator.run(options)
    (record,) = sys.modules[module.RouteIndexer.__module__].fetch_dict(options.checkpoint)["_checkpoint"][
        "records"
    ]
    write_json(folder / "verdict.json", watcher.verdict(record))
    sys.stdout.flush()
    os._exit(0)  # the client can hang while the interpreter shuts down


if __name__ == "__main__":
    main()
