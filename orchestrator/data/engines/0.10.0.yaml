version: 0.10.0
image: carlasim/carla:0.10.0
client_image: carla-orchestrator/client-ue5
image_root: /home/carla
launcher: CarlaUnreal.sh
binary: CarlaUnreal/Binaries/Linux/CarlaUnreal-Linux-Shipping
official_evaluator: false
weather: false
# Users report errors when a world is loaded again, so each episode gets a new server.
reuse_server: false
launch_s: 900
vram_gb: 9.0
towns: [Town10HD_Opt, Mine_01]
town_names: {Town10HD: Town10HD_Opt}
ego: vehicle.lincoln.mkz
traffic:
  - vehicle.dodge.charger
  - vehicle.lincoln.mkz
  - vehicle.mini.cooper
  - vehicle.nissan.patrol
  - vehicle.taxi.ford
