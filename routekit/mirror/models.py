"""Which of the rendering engine's models stands for each of the simulating engine's."""

from __future__ import annotations

from routekit.episode.file import ServerInfo


def counterparts(simulating: ServerInfo, rendering: ServerInfo) -> dict[str, str]:
    """The rendering engine's model for each of the simulating engine's, by position in the two profiles' lists.

    A model that is in several lists is paired by the first.
    """
    pairs = [
        (simulating.ego_blueprint, rendering.ego_blueprint),
        *zip(simulating.traffic_blueprints, rendering.traffic_blueprints),
    ]
    for group, models in simulating.substitutions.items():
        pairs += zip(models, rendering.substitutions.get(group, ()))
    return dict(reversed(pairs))
