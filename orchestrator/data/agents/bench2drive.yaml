# Agents for Bench2Drive's evaluator.
rules: bench2drive
config_suffix: "+{name}"
plan_spacing_m: 50
sensor_radius_m: 100
hero_access: true
import_from_repository: true
env: {IS_BENCH2DRIVE: "True"}
