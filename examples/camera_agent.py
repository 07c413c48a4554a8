"""A small leaderboard agent that keeps its lane, and reads traffic lights, from its camera.

    orchestrator run --engine both --agent examples/camera_agent.py

Its idea of a road is "dark and grey". That holds in the stand-in's 0.9.15 look and fails in the sandy 0.10.0
one, so it shows how a change of rendering alone can cost an agent its score. It is not meant for real CARLA.

Places are complex numbers, in metres: x + iy in the world, and ahead + i right as seen from the car.
"""

import carla
import numpy as np
from leaderboard.autoagents.autonomous_agent import AutonomousAgent

WIDTH, HEIGHT, FOV_DEG, CAMERA_HEIGHT_M = 320, 180, 110, 2.0
FOCAL_PX = WIDTH / 2 / np.tan(np.radians(FOV_DEG / 2))
WHEELBASE_M, CRUISE_MPS, TURN_MPS = 2.9, 8.0, 4.0
JUNCTION = ("LEFT", "RIGHT", "STRAIGHT")

# The curves that the car might take, and the pixels that a strip 3 m wide along each of them would cover.
CURVATURES = np.linspace(-0.1, 0.1, 41)
_curvature, _ahead, _beside = np.meshgrid(
    CURVATURES, np.arange(3, 9, 0.5), np.arange(-1.5, 1.55, 0.1), indexing="ij"
)
ROWS = (HEIGHT / 2 + FOCAL_PX * CAMERA_HEIGHT_M / _ahead).astype(int)
COLUMNS = (WIDTH / 2 + FOCAL_PX * (_curvature * _ahead**2 / 2 + _beside) / _ahead).astype(int)


def get_entry_point():
    return "CameraAgent"


class CameraAgent(AutonomousAgent):
    def sensors(self):
        mount = {"x": 0, "y": 0, "z": CAMERA_HEIGHT_M, "roll": 0, "pitch": 0, "yaw": 0}
        bumper = {**mount, "x": 2.5, "z": 0.8}
        return [
            {
                "type": "sensor.camera.rgb",
                "id": "camera",
                "width": WIDTH,
                "height": HEIGHT,
                "fov": FOV_DEG,
                **mount,
            },
            {"type": "sensor.other.radar", "id": "radar", "horizontal_fov": 70, "vertical_fov": 1, **bumper},
            {"type": "sensor.other.gnss", "id": "gnss", **mount},
            {"type": "sensor.other.imu", "id": "imu", **mount},
            {"type": "sensor.speedometer", "id": "speed"},
        ]

    def set_global_plan(self, gps_plan, world_plan):
        """The evaluator calls this first. The route has a point for every metre, so an index is a distance."""
        self.origin = gps_plan[0][0]
        self.route = np.array([self.metres(point["lat"], point["lon"]) for point, _ in gps_plan])
        self.commands = [option.name for _, option in gps_plan]
        self.place, self.index, self.may_enter, self.time_s = 0j, 0, False, 0.0

    def run_step(self, data, timestamp):
        """`data` has a (frame, payload) pair for each sensor."""
        image = data["camera"][1][:, :, 2::-1]  # BGRA to RGB
        speed, radar = data["speed"][1]["speed"], data["radar"][1]
        aim = self.locate(data["gnss"][1], data["imu"][1][-1], speed * (timestamp - self.time_s))
        self.time_s = timestamp
        asphalt = asphalt_shares(image)
        in_lane = set(self.commands[max(self.index - 4, 0) : self.index + 7]) == {"LANEFOLLOW"}
        if asphalt.max() < 0.1:  # never turn onto what does not look like a road
            curvature = 0.0
        elif in_lane and room_to_traffic(radar, 0.0) > 8:
            curvature = CURVATURES[asphalt > asphalt.max() - 0.002].mean()
        else:  # a junction has no lines, a lane change must cross one, and a car close ahead hides them
            curvature = 2 * aim.imag / abs(aim) ** 2
        wanted = min(
            TURN_MPS if abs(curvature) > 0.05 else CRUISE_MPS,
            stopping_speed(self.room_to_junction(nearest_lamp(image), speed)),
            stopping_speed(room_to_traffic(radar, curvature) - 5),
        )
        return carla.VehicleControl(
            throttle=float(np.clip(0.3 + wanted - speed, 0, 0.8)) if wanted else 0.0,
            steer=float(np.clip(np.arctan(WHEELBASE_M * curvature) * 1.1, -1, 1)),
            brake=float(np.clip(speed - wanted - 0.3, 0, 1)) if wanted else 1.0,
        )

    def metres(self, lat, lon):
        east = (lon - self.origin["lon"]) * np.cos(np.radians(lat))
        return 111_319.5 * complex(east, self.origin["lat"] - lat)

    def locate(self, gnss, compass, driven_m):
        """Follow the car along the route, and give the point 5 m further on, as seen from the car."""
        heading = np.exp(1j * (compass - np.pi / 2))
        self.place += heading * driven_m
        self.place += 0.1 * (self.metres(*gnss[:2]) - self.place)  # a single fix is off by half a metre
        self.index += int(np.abs(self.route[self.index : self.index + 8] - self.place).argmin())
        return (self.route[min(self.index + 5, len(self.route) - 1)] - self.place) / heading

    def room_to_junction(self, lamp, speed):
        """Wait for green where the light is still in view. Where there is no light, halt once."""
        ahead = self.commands[self.index : self.index + 18]
        distance = next((metres for metres, command in enumerate(ahead) if command in JUNCTION), None)
        if distance is None:
            self.may_enter = False
            return np.inf
        self.may_enter |= (lamp == "go" and distance < 8) or (lamp is None and distance < 4 and speed < 0.02)
        if self.may_enter or lamp == "go":
            return np.inf
        return distance - (7 if lamp else 3)


def asphalt_shares(image):
    """How much of each strip is asphalt. The one that keeps to the lane has the least paint, kerb and grass."""
    pixels = image[ROWS, COLUMNS]
    dark_and_grey = (pixels.max(axis=-1) < 110) & (np.ptp(pixels, axis=-1) < 25)
    return dark_and_grey.mean(axis=(1, 2))


def nearest_lamp(image):
    """What the light says, if one is near. Lamps have pure colours, and the nearest reaches highest."""
    red, green, blue = image[: HEIGHT // 2 - 10, WIDTH // 2 :].transpose(2, 0, 1)
    stop, go = (red > 150) & (blue < 10), (green > 150) & (red < 10)
    lamps = go[stop | go]  # from the top down
    if len(lamps) == 0:
        return None
    return "go" if lamps[0] else "stop"


def room_to_traffic(radar, curvature):
    depth, azimuth = radar[:, 0], radar[:, 2]
    ahead, right = depth * np.cos(azimuth), depth * np.sin(azimuth)
    in_the_way = np.abs(right - curvature * (ahead + 2.5) ** 2 / 2) < 1.5
    return ahead[in_the_way].min(initial=np.inf)


def stopping_speed(room_m):
    """The speed from which gentle braking halts the car within that distance."""
    return np.sqrt(2 * 3.0 * max(room_m, 0))
