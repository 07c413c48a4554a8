# PDM-Lite, the rule-based expert of carla_garage (branch leaderboard_2). It needs no weights and no GPU.
# It is tested on the stand-in (docs/validation.md), and not on a real server.
#
# Each environment needs that engine's client, torch, numpy<1.24, scipy, ujson, rdp and what the evaluator
# imports. It reads the live world, so it must run in the client's own process.
simulator: carla
routes: town10hd-10
traffic: official
agent:
  file: ~/carla_garage/team_code/autopilot.py
  profile: carla_garage
  track: MAP
checkouts:
  leaderboard: ~/carla_garage/leaderboard
  scenario_runner: ~/carla_garage/scenario_runner
  carla: ~/carla-0.9.15
limits:
  min_stop_extent_m: 0.5  # as this fork widens small stop signs
engines:
  ue4: {release: ~/carla-0.9.15, python: ~/envs/garage-py310/bin/python}
  ue5: {release: ~/carla-0.10.0, python: ~/envs/garage-py311/bin/python}
