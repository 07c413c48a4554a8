# Agents for carla_garage's leaderboard_evaluator_local.py, such as PDM-Lite and TransFuser++.
calls: carla_garage
seed_generators: true
import_from_repository: true
work_in_repository: true
env: {WORK_DIR: "{repository}"}
