# From CARLA's documents alone: neither its server nor its client has been run.
# docs/reference/engines.md lists what is open.
version: "1.0"
wire_format: 0.9.15  # assumed, and only by the stand-in
image: carlasim/carla:1.0
client_image: carla-orchestrator/client-1.0
client_base: python:3.11-slim
# PyPI has no client for it, so the wheel comes from the server's image.
client_requirements: [carla==1.0]
client_wheels: PythonAPI/carla/dist
image_root: /workspace
launcher: CarlaUnreal.sh
binary: CarlaUnreal/Binaries/Linux/CarlaUnreal-Linux-Shipping
official_evaluator: false
upstream_models: false
weather: true
# One user's server crashed when it loaded its own town again, so each episode gets a new server.
reuse_server: false
launch_s: 900
vram_gb: 9.0
# All after the first three come with a content pack.
towns: [Town10HD_Opt, Town12, Town15,
        Town01_Opt, Town02_Opt, Town03_Opt, Town04_Opt, Town05_Opt, Town06_Opt, Town07_Opt,
        Town11, Town13, Town_C, Mine_01, Eixample]
town_names: {Town10HD: Town10HD_Opt, Town01: Town01_Opt, Town02: Town02_Opt, Town03: Town03_Opt,
             Town04: Town04_Opt, Town05: Town05_Opt, Town06: Town06_Opt, Town07: Town07_Opt}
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
  steering_rate_per_s: 2.5  # Chaos's default; only the curve is known to have changed
  cars_sleep: true  # not reported of 1.0, but it has the same physics, and a car that moves is never nudged
  gnss_matches_plan: false  # the map's own projection
  keeps_boot_town: true
