"""A client program: ten Traffic Manager cars for 30 s. Prints what happened as JSON."""

import hashlib
import json
import os
import sys

import carla

port = int(sys.argv[1])
client = carla.Client("127.0.0.1", port)
client.set_timeout(30)
client.get_world().apply_settings(carla.WorldSettings(synchronous_mode=True, fixed_delta_seconds=0.05))
world = client.load_world("Gridley", reset_settings=False)
manager = client.get_trafficmanager(port + 2)
manager.set_synchronous_mode(True)
manager.set_random_device_seed(1)
library = world.get_blueprint_library()

cars, sensors, collisions = [], [], []
for place in world.get_map().get_spawn_points()[:70:7]:
    cars.append(world.spawn_actor(library.filter("vehicle.mini.*")[0], place))
    sensors.append(
        world.spawn_actor(library.find("sensor.other.collision"), carla.Transform(), attach_to=cars[-1])
    )
    sensors[-1].listen(collisions.append)
world.tick()
for car in cars:
    car.set_autopilot(True, port + 2)

poses, driven_m, waits_at_red = hashlib.sha256(), 0.0, 0
for _ in range(600):
    world.tick()
    for car in cars:
        poses.update(repr(car.get_transform().get_matrix()).encode())
        speed = car.get_velocity().length()
        driven_m += 0.05 * speed
        waits_at_red += (
            speed == 0 and car.is_at_traffic_light() and str(car.get_traffic_light_state()) == "Red"
        )
outcome = {
    "poses": poses.hexdigest(),
    "driven_m": driven_m,
    "waits_at_red": waits_at_red,
    "collisions": len(collisions),
}
print(json.dumps(outcome), flush=True)
os._exit(0)  # the library can abort in its own tear-down
