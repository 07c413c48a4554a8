"""The agent as a harness drives it: imported into this process, or a proxy of one behind the bridge."""

from __future__ import annotations

from pathlib import Path

from routekit.agents.hosting.loading import LoadedAgent, import_agent, start_watch
from routekit.episode.file import Setup
from routekit.world.upstream import provide_modules, provide_road_options


def load_agent(setup: Setup, folder: Path) -> LoadedAgent:
    """Import the agent, or wait until its own process has done so behind the bridge. `folder` is the attempt's."""
    if not setup.agent.bridged:
        return import_agent(setup, folder, start_watch(setup, folder))
    provide_modules(setup.checkouts)
    provide_road_options()
    from routekit.agents.bridge import link, proxy  # like any agent, the proxy needs those modules

    connection = proxy.ProxyAgent.link = link.link_of(folder)
    return LoadedAgent(
        setup.agent, Path(proxy.__file__), proxy.ProxyAgent, setup.rendering, {"bridge": connection.facts}
    )
