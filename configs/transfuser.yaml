# TransFuser++ of carla_garage, for leaderboard 2.0.
# The settings follow the agent's source. They are untested, on the stand-in and on a real server.
#
# Each environment needs that engine's client, the agent's requirements and what the evaluator imports.
simulator: carla
routes: town10hd-10
agent:
  file: ~/carla_garage/team_code/sensor_agent.py
  config: ~/carla_garage/pretrained_models/all_towns  # holds config.json and model_*.pth
  profile: carla_garage
  track: SENSORS
checkouts:
  leaderboard: ~/carla_garage/leaderboard
  scenario_runner: ~/carla_garage/scenario_runner
  carla: ~/carla-0.9.15
limits:
  min_stop_extent_m: 0.5  # as this fork widens small stop signs
engines:
  ue4: {release: ~/carla-0.9.15, python: ~/envs/garage-py310/bin/python}
  ue5: {release: ~/carla-0.10.0, python: ~/envs/garage-py311/bin/python}
