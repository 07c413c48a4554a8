# A GPU node with Docker and the official server images. It is untested on a real server, so
# start with `orchestrator doctor` and `orchestrator smoke`.
#
#   docker pull carlasim/carla:0.9.15 && docker pull carlasim/carla:0.10.0
#   orchestrator images build --no-standin
#   export LEADERBOARD_ROOT=... SCENARIO_RUNNER_ROOT=...
#   orchestrator run --config configs/gpu-node.yaml --agent your/agent.py --out studies/first
simulator: carla
runtime: docker
routes: town10hd-pool
design:
  stopping: sequential  # one seed a route, four looks; the run stops when the answer is in
  target_ds: 10
agent:
  file: reference
engines:
  ue4: {server_image: "carlasim/carla:0.9.15", client_image: carla-orchestrator/client-ue4}
  ue5: {server_image: "carlasim/carla:0.10.0", client_image: carla-orchestrator/client-ue5}
