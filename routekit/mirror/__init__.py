"""A crossed episode: one server simulates, and a second one renders the agent's cameras, lidars and radars.

The second server holds puppets: copies of the first one's actors, without physics, that are placed on every tick.
The harness uses `crossing`. The renderer's process, which has the other client library, runs `service`.
"""

from routekit.agents.bridge.channel import Peer

RENDERER_ENDED = "the renderer's process ended"
RENDERER = Peer("renderer", RENDERER_ENDED)
