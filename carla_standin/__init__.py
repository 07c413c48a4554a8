"""A CPU server that speaks the CARLA wire protocol. Its results say nothing about UE4 or UE5."""
