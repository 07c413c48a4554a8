"""Reads what earlier releases stored as today's formats. The stored files stay as they are."""

from pathlib import Path
from typing import Any

from orchestrator.config.loading import agent_names
from orchestrator.routes.measure import weather_hash
from routekit.routes.route_xml import read_routes

Json = dict[str, Any]


def manifest_from_format_1(data: Json, study: Path) -> Json:
    """Format 1 had one agent, and a `side` for each engine."""
    config = dict(data["config"])
    agent = config.pop("agent")
    [name] = agent_names([agent])
    engines = [side["name"] for side in data["sides"]]
    route_file = study / "maps" / engines[0] / "routes.xml"
    weathers = (
        {route.id: weather_hash(route) for route in read_routes(route_file)} if route_file.exists() else {}
    )
    notes = " ".join(data["notes"])  # the only place where format 1 says whether anything was there to drop
    return {
        "format": 1,
        **{key: data[key] for key in ("simulator", "rules", "identity", "maps", "notes")},
        "config": {**config, "engine": engines, "agents": {name: agent}},
        "attempts": config["attempts"],
        "settings": {
            **data["settings"],
            "dropped_scenarios": "driven without scenarios" in notes,
            "dropped_weather": "driven in default daylight" in notes,
        },
        "arms": [
            {**side, "agent": name, "engine": side["name"], "calibration_scores": side["earlier"]}
            for side in data["sides"]
        ],
        "routes": [{**route, "weather_hash": weathers.get(route["id"])} for route in data["routes"]],
        "route_seeds": data["drives"],
    }
