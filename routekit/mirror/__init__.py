"""A crossed episode: one server simulates, and a second one draws puppets of its actors for the agent.

The harness uses `crossing`. The renderer's process, which has the other client library, runs `service`.
"""

from routekit.agents.bridge.channel import Peer

RENDERER_ENDED = "the renderer's process ended"
RENDERER = Peer("renderer", RENDERER_ENDED)
