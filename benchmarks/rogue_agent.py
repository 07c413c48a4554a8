"""A leaderboard agent that misbehaves repeatably. Its config is a seed and misdeeds: `7,ram,swerve`."""

import math
import random

import carla
from leaderboard.autoagents.autonomous_agent import AutonomousAgent
from srunner.scenariomanager.carla_data_provider import CarlaDataProvider

from routekit.world.driving.driver import Driver

OBSTACLES = (("vehicle.mini.*", 0.3), ("walker.pedestrian.*", 1.0), ("static.prop.streetbarrier", 0.0))


def get_entry_point():
    return "RogueAgent"


class RogueAgent(AutonomousAgent):
    def set_global_plan(self, gps_plan, world_plan):
        self.plan = world_plan

    def setup(self, config, *_):
        seed, *self.misdeeds = config.partition("+")[0].split(",")
        self.rng = random.Random(int(seed))
        self.world, self.ego = CarlaDataProvider.get_world(), CarlaDataProvider.get_hero_actor()
        self.driver, self.ticks, self.per_tick_actions = None, 0, []

    def sensors(self):
        return [
            {"type": "sensor.speedometer", "id": "speed"},
            {"type": "sensor.other.gnss", "id": "gps", "x": -1.4, "y": 0.0, "z": 0.0},
        ]

    def run_step(self, *_):
        if self.driver is None:
            self.driver = Driver(self.world, self.ego, self.plan)
            self.per_tick_actions = list(filter(None, [getattr(self, name)() for name in self.misdeeds]))
        self.ticks += 1
        control = self.driver.control()
        for action in self.per_tick_actions:
            action(control)
        return control

    def somewhere_m(self, first=0.1, last=0.8):
        return self.rng.uniform(first, last) * self.driver.line.length_m

    # Each misdeed changes the driver, and may return what to do to every control.

    def rush(self):
        self.driver.lights, self.driver.signs = [], []
        self.driver.lapses.blind_to_others = True

    def crawl(self):
        self.driver.lapses.top_speed_mps = self.rng.uniform(2.5, 5.0)

    def swerve(self):
        start_m, left_m = self.somewhere_m(), self.rng.choice((-4.5, -2.6, -1.8, 2.0, 3.5, 7.0))
        self.driver.lapses.swerve = (start_m, start_m + self.rng.uniform(10, 50), left_m)

    def overtake(self):
        """Keep to the lane on the left, where an obstacle's scenario may not allow it yet."""
        self.driver.lapses.swerve = (self.somewhere_m(0.1, 0.3), self.somewhere_m(0.6, 0.9), 3.5)

    def halt(self):
        """Stop for good, a little after a scenario's trigger."""
        self.driver.lapses.stall_at_m = self.rng.uniform(14, 22)

    def stall(self):
        self.driver.lapses.stall_at_m = self.somewhere_m(0.0, 1.0)

    def stray(self):
        """Follow the road, taking any turn."""
        way = [self.world.get_map().get_waypoint(self.ego.get_location())]
        while len(way) < 200 and (ahead := way[-1].next(1.0)):
            way.append(self.rng.choice(sorted(ahead, key=lambda lane: (lane.road_id, lane.lane_id))))
        self.driver = Driver(self.world, self.ego, [(lane.transform, None) for lane in way])
        self.driver.lapses.stall_at_m = self.driver.line.length_m
        self.rush()

    def weave(self):
        size, period = self.rng.uniform(0.3, 1.0), self.rng.uniform(8, 25)

        def action(control):
            control.steer = min(max(control.steer + size * math.sin(self.ticks / period), -1), 1)

        return action

    def reverse(self):
        first = self.rng.randrange(40, 250)
        ticks = range(first, first + self.rng.randrange(50, 120))

        def action(control):
            if self.ticks in ticks:
                control.throttle, control.brake, control.steer, control.reverse = 0.9, 0.0, 0.0, True

        return action

    def ram(self):
        """Put things on the route, drive into each, and take it away a little later."""
        self.driver.lapses.blind_to_others = True
        placed = []
        for share in (0.2, 0.45, 0.7):
            pattern, raise_m = self.rng.choice(OBSTACLES)
            blueprint = min(self.world.get_blueprint_library().filter(pattern), key=lambda found: found.id)
            if blueprint.has_attribute("is_invincible"):  # the collision sensor would miss it
                blueprint.set_attribute("is_invincible", "false")
            pose = self.plan[int(len(self.plan) * (share + self.rng.uniform(0, 0.2)))][0]
            place = carla.Transform(pose.location + carla.Location(z=raise_m), pose.rotation)
            if actor := self.world.try_spawn_actor(blueprint, place):
                placed.append([actor, pose.location, self.rng.choice((25, 40, 130))])

        def action(_):
            for item in placed:
                item[2] -= self.ego.get_location().distance(item[1]) < 7.0
                if item[2] == 0:
                    item[0].destroy()
            placed[:] = [item for item in placed if item[2] > 0]

        return action

    def dawdle(self):
        """Never blocked, and too slow to earn more time."""

        def action(_):
            self.driver.lapses.stall_at_m = self.ticks // 1200 * 1.5

        return action

    def crash(self):
        at_m = self.somewhere_m(0.0, 1.0) if self.rng.random() < 0.7 else self.driver.line.length_m - 3

        def action(_):
            if self.driver.along_m >= at_m:
                raise ZeroDivisionError("a bug in the agent")

        return action
