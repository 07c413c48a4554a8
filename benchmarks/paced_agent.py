"""`reference` at a neural agent's pace, for `benchmarks.peers`. Its variables are all optional.

LOAD_S is spent half on import and half in `setup`; TICK_S on each step. On every route that starts at an x in
STUCK_AT it never moves. It gives the Traffic Manager one seed, so that every runner meets the same traffic.
"""

import os
import time

import carla
from srunner.scenariomanager.carla_data_provider import CarlaDataProvider

from routekit.agents.reference import ReferenceAgent

LOAD_S, TICK_S = (float(os.environ.get(name, 0)) for name in ("LOAD_S", "TICK_S"))
STUCK_AT = [float(x) for x in os.environ.get("STUCK_AT", "").split()]

time.sleep(LOAD_S / 2)


def get_entry_point():
    return "PacedAgent"


class PacedAgent(ReferenceAgent):
    def setup(self, config):
        time.sleep(LOAD_S / 2)
        port = CarlaDataProvider.get_traffic_manager_port()
        CarlaDataProvider.get_client().get_trafficmanager(port).set_random_device_seed(0)
        self._stuck = any(abs(self._dense_plan[0][0].location.x - x) < 1 for x in STUCK_AT)

    def sensors(self):
        return [{"type": "sensor.speedometer", "id": "speed"}]

    def __call__(self):
        print("step")  # as the base class prints a line a tick
        time.sleep(TICK_S)
        return carla.VehicleControl(brake=1.0) if self._stuck else self.run_step({})
