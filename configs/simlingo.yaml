# SimLingo, with the Bench2Drive evaluator that it bundles.
# The settings follow the agent's source. They are untested, on the stand-in and on a real server.
#
# SimLingo stays in its own Python 3.8 environment, behind the bridge. Each engine's environment needs only
# that engine's client and what the evaluator imports.
simulator: carla
routes: town10hd-10
agent:
  file: ~/simlingo/team_code/agent_simlingo.py
  config: ~/simlingo/outputs/simlingo/checkpoints/epoch=013.ckpt/pytorch_model.pt
  profile: bench2drive
  workdir: ~/simlingo
  mounts: [~/simlingo/outputs/simlingo]  # it reads .hydra/config.yaml, three levels above the checkpoint
  bridge: {python: ~/envs/simlingo/bin/python}
checkouts:
  leaderboard: ~/simlingo/Bench2Drive/leaderboard
  scenario_runner: ~/simlingo/Bench2Drive/scenario_runner
  carla: ~/carla-0.9.15
limits:
  max_ticks: null  # this fork blocks at 60 s, and has no tick cap
engines:
  ue4: {release: ~/carla-0.9.15, python: ~/envs/carla-0.9.15/bin/python}
  ue5: {release: ~/carla-0.10.0, python: ~/envs/carla-0.10.0/bin/python}
