# Bench2Drive's 220 routes as published, on CARLA 0.9.15 with its AdditionalMaps pack.
# See docs/reference/bench2drive.md.
# It is tested on the stand-in (docs/validation.md), and not on a real server.
#
# The checkout decides the rules, and routes with scenarios get the evaluator's own traffic.
simulator: carla
engine: ue4
routes: ~/Bench2Drive/leaderboard/data/bench2drive220.xml  # or bench2drive_0.0.4_val.xml
# towns: [Town10HD]  # only these towns' routes, for a first try
seeds: 1
reruns: 0
agent:
  file: ~/Bench2Drive/leaderboard/team_code/my_agent.py
  profile: bench2drive
checkouts:
  leaderboard: ~/Bench2Drive/leaderboard
  scenario_runner: ~/Bench2Drive/scenario_runner
  carla: ~/carla-0.9.15
engines:
  ue4: {release: ~/carla-0.9.15, python: ~/envs/bench2drive/bin/python}
