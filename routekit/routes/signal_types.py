"""The `type` of an OpenDRIVE signal, as `carla.Landmark.type` reports it."""

LIGHT, YIELD_SIGN, STOP_SIGN = LIGHTS_AND_SIGNS = ("1000001", "205", "206")
