version: 0.10.0
wire_format: 0.9.15
image: carlasim/carla:0.10.0
client_image: carla-orchestrator/client-ue5
client_base: python:3.11-slim
# Below Python 3.11, the only client is the wheel in the server's image.
client_requirements: ["carla-ue5-api==0.10.0; python_version >= '3.11'", "carla==0.10.0; python_version < '3.11'"]
client_wheels: PythonAPI/carla/dist
image_root: /home/carla
launcher: CarlaUnreal.sh
binary: CarlaUnreal/Binaries/Linux/CarlaUnreal-Linux-Shipping
official_evaluator: false
upstream_models: false
weather: false
# Users report errors when a world is loaded again, so each episode gets a new server.
reuse_server: false
launch_s: 900
vram_gb: 9.0
towns: [Town10HD_Opt, Mine_01]
town_names: {Town10HD: Town10HD_Opt}
ego: vehicle.lincoln.mkz
# Cars at one place in the profiles' lists have one size.
traffic:
  - vehicle.dodge.charger
  - vehicle.lincoln.mkz
  - vehicle.mini.cooper
  - vehicle.nissan.patrol
  - vehicle.taxi.ford
# What scenarios get under `matching_models`. Models at one place in the profiles' lists are alike.
substitutions:
  car: [vehicle.dodge.charger, vehicle.lincoln.mkz, vehicle.mini.cooper, vehicle.nissan.patrol]
  taxi: [vehicle.taxi.ford]
  police: [vehicle.dodgecop.charger]
  emergency: [vehicle.dodgecop.charger, vehicle.ambulance.ford]
  bicycle: []
  walker: [walker.pedestrian.0015, walker.pedestrian.0016, walker.pedestrian.0017, walker.pedestrian.0018]
  static.prop.container: [static.prop.vendingmachine]  # the Unreal 5 container is three times as long
  static.prop.busstoplb: [static.prop.busstop]
  static.prop.haybalelb: [static.prop.haybale]
traits:
  steering_exponent: 2  # Chaos's default input curve
  steering_rate_per_s: 2.5
  cars_sleep: true
  keeps_boot_town: true
