# Agents for leaderboard 2.0 and 2.1. The other profiles list what they change.
rules: leaderboard-2.0
calls: leaderboard
config_suffix: ""
plan_spacing_m: 200
tick_hz: 20
sensor_radius_m: 3
save_path: true
hero_access: false
seed_generators: false
import_from_repository: false
work_in_repository: false
