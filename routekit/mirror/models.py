"""Which of the rendering engine's models stands for each of the simulating engine's."""

from __future__ import annotations

from routekit.episode.file import ServerInfo


def counterparts(simulating: ServerInfo, rendering: ServerInfo) -> dict[str, str]:
    """The models at one place in the two profiles' lists. The first list that names a model decides."""
    pairs = [
        (simulating.ego_blueprint, rendering.ego_blueprint),
        *zip(simulating.traffic_blueprints, rendering.traffic_blueprints),
    ]
    for group, models in simulating.substitutions.items():
        pairs += zip(models, rendering.substitutions.get(group, ()))
    return dict(reversed(pairs))
