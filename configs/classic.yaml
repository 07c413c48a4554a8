# The classic fixed design on a GPU node: 20 routes x 3 seeds, and a rerun of seed 0. Set up as gpu-node.yaml says.
# Its verdict is about these 20 routes alone. With a typical agent's noise it detects about 8 DS, short of its
# target; `run` says so first, and names the number of seeds that would be enough.
simulator: carla
runtime: docker
routes: town10hd-20
seeds: 3
reruns: 1
design:
  estimand: these
  target_ds: 5
agent:
  file: reference
engines:
  ue4: {server_image: "carlasim/carla:0.9.15", client_image: carla-orchestrator/client-ue4}
  ue5: {server_image: "carlasim/carla:0.10.0", client_image: carla-orchestrator/client-ue5}
