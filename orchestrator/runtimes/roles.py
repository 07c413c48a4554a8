"""What each container of a slot is for. A role is also the name of the container's folder."""

from typing import Final, Literal

Role = Literal["server", "client", "render_server", "render_client", "agent"]

SERVER: Final = "server"  # simulates; unless the engine is crossed, it renders too
CLIENT: Final = "client"  # the harness, with that server's client library
RENDER_SERVER: Final = "render_server"  # a crossed engine's second server
RENDER_CLIENT: Final = "render_client"  # the renderer's process, with the second server's client library
AGENT: Final = "agent"  # behind the bridge

SERVERS: Final = (SERVER, RENDER_SERVER)
