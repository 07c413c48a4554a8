"""What an agent sees under the executor."""

import numpy as np
import pytest
from PIL import Image

from tests.executor_ue5.drives import (
    agent_file,
    drive,
    episode_of,
    official_checkouts,
    seen_by_agent,
    setup_of,
)
from tests.support import checkout

EVERY_SENSOR = """
    def setup(self, config):
        self.track, self.steps, self.kept = Track.MAP, [], None
    def sensors(self):
        pose = dict(x=1.0, y=0.0, z=1.6, roll=0.0, pitch=0.0, yaw=0.0)
        return [
            dict(pose, id='front/é', type='sensor.camera.rgb', width=64, height=48, fov=90),
            dict(pose, id='lidar', type='sensor.lidar.ray_cast'),
            dict(pose, id='radar', type='sensor.other.radar', horizontal_fov=30, vertical_fov=10),
            dict(x=0, y=0, z=0, id='gps', type='sensor.other.gnss'),
            dict(pose, id='imu', type='sensor.other.imu'),
            dict(id='speed', type='sensor.speedometer'),
            dict(id='map', type='sensor.opendrive_map', reading_frequency=2),
        ]
    def run_step(self, data, t):
        image = data['front/é'][1]
        if self.kept is None:
            image[0, 0] = 7
            self.kept, self.copy = image, image.copy()
        self.steps.append(dict(t=t, frames=sorted({frame for frame, _ in data.values()}), map='map' in data))
        arrays = {k: [str(v.dtype), *v.shape] for k, (_, v) in data.items() if isinstance(v, np.ndarray)}
        keep(steps=self.steps, arrays=arrays, speed=data['speed'][1]['speed'],
             true_speed=Provider.get_velocity(Provider.get_hero_actor()),
             first_image_intact=bool((self.kept == self.copy).all()))
        return carla.VehicleControl(throttle=1.0)
"""
PROVIDER = "from srunner.scenariomanager.carla_data_provider import CarlaDataProvider as Provider"


@pytest.mark.parametrize("modules", ["substitutes", "checkouts"])
def test_every_sensor_arrives_on_its_frame_with_the_official_payload(port, tmp_path, modules):
    checkouts = official_checkouts() if modules == "checkouts" else None
    setup = setup_of(agent_file(tmp_path, EVERY_SENSOR, PROVIDER), checkouts=checkouts)
    result = drive(episode_of(port, setup, stop_after_s=1.0), tmp_path / "attempt")
    seen = seen_by_agent(tmp_path / "attempt")
    steps, arrays = seen["steps"], seen["arrays"]

    assert [step["frames"] for step in steps] == [[steps[0]["frames"][0] + n] for n in range(20)]
    assert steps[0]["t"] == float(np.float32(0.05))
    assert [n for n, step in enumerate(steps) if step["map"]] == [0, 10]
    assert arrays["front/é"] == ["uint8", 48, 64, 4]
    assert arrays["lidar"][::2] == arrays["radar"][::2] == ["float32", 4]
    assert (arrays["gps"], arrays["imu"]) == (["float64", 3], ["float64", 7])
    assert seen["speed"] == pytest.approx(seen["true_speed"], abs=1e-3) and seen["speed"] > 1
    assert seen["first_image_intact"]
    assert result.sensors[:2] == ["carla_camera", "carla_lidar"] and result.facts["track"] == "MAP"
    (first,) = result.facts["first_frames"]
    assert first["fault"] is None and Image.open(tmp_path / "attempt" / first["file"]).size == (64, 48)


BENCH2DRIVE_HABITS = """
    def setup(self, config):
        self.config = config
    def sensors(self):
        return [dict(id='bev', type='sensor.camera.rgb', x=0, y=0, z=50, roll=0, pitch=-90, yaw=0,
                     width=8, height=8, fov=50)]
    def run_step(self, data, t):
        plan = [pose.location for pose, _ in self._global_plan_world_coord]
        keep(config=self.config, info=self.get_metric_info(), hero=self.hero_actor.attributes['role_name'],
             widest_gap=max(a.distance(b) for a, b in zip(plan, plan[1:])), dense=len(self._plan_gps_HACK),
             environment=AT_IMPORT, routes=open(os.environ['ROUTES']).read())
        return carla.VehicleControl()
"""


@pytest.mark.parametrize("modules", ["substitutes", "checkouts"])
def test_a_bench2drive_agent_gets_its_habits_without_that_fork(port, tmp_path, modules):
    head = "import team_code; AT_IMPORT = [os.environ['SAVE_PATH'], os.environ['IS_BENCH2DRIVE']]"
    file = agent_file(tmp_path, BENCH2DRIVE_HABITS, head)
    checkouts = official_checkouts() if modules == "checkouts" else None
    setup = setup_of(file, checkouts=checkouts, profile="bench2drive", config="a.pt")
    episode = episode_of(port, setup, stop_after_s=0.1)
    drive(episode, tmp_path / "attempt")
    seen = seen_by_agent(tmp_path / "attempt")

    assert seen["config"] == f"a.pt+RouteScenario_{episode.route.id}_rep0_Gridley"
    assert seen["environment"] == [f"{tmp_path}/attempt/agent/", "True"]
    assert seen["info"]["location"][:2] == pytest.approx(episode.dense_route[0][:2], abs=0.01)
    assert len(seen["info"]) == 6 and seen["hero"] == "hero"
    assert seen["widest_gap"] < 54 and seen["dense"] == len(episode.dense_route)
    assert f'id="{episode.route.id}"' in seen["routes"]


GARAGE_HABITS = """
    def __init__(self, config, route_index=None):
        super().__init__(config, route_index)
        self.seen = dict(constructed=[config, route_index], draw=np.random.random())
    def setup(self, config, route_index, traffic_manager):
        self.seen.update(port=traffic_manager.get_port(), cwd=os.getcwd())
    def run_step(self, data, t, sensors):
        self.seen.update(sensors=sensors, dense=len(self.org_dense_route_world_coord))
        return carla.VehicleControl()
    def destroy(self, results):
        keep(**self.seen)
"""


def test_a_carla_garage_agent_is_called_as_its_evaluator_calls_it(port, tmp_path):
    setup = setup_of(agent_file(tmp_path, GARAGE_HABITS), profile="carla_garage", config="weights")
    episode = episode_of(port, setup, seed=5, stop_after_s=0.1)
    drive(episode, tmp_path / "attempt")
    assert seen_by_agent(tmp_path / "attempt") == {
        "constructed": ["weights", f"RouteScenario_{episode.route.id}_rep0_Gridley"],
        "draw": np.random.RandomState(5).random(),
        "port": episode.server.traffic_manager_port,
        "cwd": str(tmp_path),
        "sensors": [],
        "dense": len(episode.dense_route),
    }


@pytest.mark.parametrize("engine", ["ue4", "ue5"])
def test_the_official_npc_agent_drives_unedited_in_official_traffic(ports, tmp_path, engine):
    agent = checkout("leaderboard") / "leaderboard/autoagents/npc_agent.py"
    setup = setup_of(agent, "official", official_checkouts())
    result = drive(episode_of(ports[engine], setup, engine=engine, stop_after_s=8), tmp_path)
    assert result.record["scores"]["score_route"] > 5 and result.facts["traffic"] == {"mode": "official"}
