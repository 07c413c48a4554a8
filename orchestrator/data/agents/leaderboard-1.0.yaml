# Agents for leaderboard 1.0, such as TCP and InterFuser.
rules: leaderboard-1.0
calls: leaderboard-1.0
plan_spacing_m: 50
import_from_repository: true
sensor_limits: {sensor.camera.rgb: 4, sensor.lidar.ray_cast: 1, sensor.other.radar: 2}
sensor_attributes:
  sensor.camera.rgb:
    lens_circle_multiplier: 3.0
    lens_circle_falloff: 3.0
    chromatic_aberration_intensity: 0.5
    chromatic_aberration_offset: 0
  sensor.other.radar: {horizontal_fov: "{fov}", vertical_fov: "{fov}"}
