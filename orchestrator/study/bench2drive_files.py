"""What Bench2Drive's own tools read: named records, their merged file, and each drive's metric_info.json."""

import contextlib
import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from orchestrator.results.comparison import EpisodeResult
from orchestrator.results.records import Record
from routekit.bench2drive import metric_info
from routekit.episode.file import Checkouts, EpisodeFile
from routekit.errors import InputError
from routekit.files import write_atomically, write_json
from routekit.routes.route import Route
from routekit.routes.route_xml import DEFAULT_WEATHER, MAX_FILE_MB
from routekit.routes.safe_xml import parse_xml, read_limited
from routekit.trace import read_trace

FOLDER = "bench2drive"
WEATHER_TABLE = "weather.xml"

WeatherTable = Sequence[tuple[str, dict[str, float]]]  # each `weather_id`, with the parameters that define it


def with_names(episode: EpisodeResult, study: Path) -> EpisodeResult:
    """The episode, with Bench2Drive's `scenario_name`, `weather_id` and `save_name` added to its record.

    Unlike Bench2Drive's, this `save_name` holds no time.
    """
    if not episode.folder or not episode.record:
        return episode
    try:
        given = EpisodeFile.read(episode.folder)
    except (OSError, ValueError, KeyError, TypeError):  # an earlier release's file, or none
        return episode
    route, table = given.route, _weather_table(study, given.setup.checkouts)
    names = {"scenario_name": route.scenarios[0].name if route.scenarios else None}
    names["weather_id"] = weather_id(route, table)
    parts = (episode.record["route_id"], route.town, *names.values())
    names["save_name"] = re.sub(r"[^\w-]", "_", "_".join(map(str, parts)), flags=re.ASCII)[:200]
    return replace(episode, record={**episode.record, **names})


def weather_id(route: Route, table: WeatherTable) -> str | None:
    """The id of the table's first entry that matches the weather at the route's start, or None."""
    weather = {**DEFAULT_WEATHER, **(route.weathers[0].parameters if route.weathers else {})}
    return next((name for name, parameters in table if parameters.items() <= weather.items()), None)


def _weather_table(study: Path, checkouts: Checkouts | None) -> WeatherTable:
    """The weather table of Bench2Drive's checkout. The study keeps a copy, for when the checkout is out of reach."""
    kept = study / "maps" / WEATHER_TABLE
    if checkouts and not kept.exists():
        with contextlib.suppress(OSError):
            write_atomically(kept, Path(checkouts.leaderboard, "data", WEATHER_TABLE).read_bytes())
    return read_weather_table(kept) if kept.exists() else []


@functools.cache
def read_weather_table(file: Path) -> WeatherTable:
    """The entries of a weather.xml. Empty if it cannot be parsed, since no score depends on it."""
    try:
        return [
            (
                case.attrib["weather_id"],
                {key: float(text) for key, text in case[0].items() if key in DEFAULT_WEATHER},
            )
            for case in parse_xml(read_limited(file, MAX_FILE_MB), str(file)).iterfind("case")
        ]
    except (InputError, LookupError, ValueError):
        return []


def write_round(
    folder: Path, episodes: Sequence[EpisodeResult], records: Sequence[Record], more: Mapping[str, str]
) -> None:
    """One arm's drives of one seed: `merged.json`, and `metrics/SAVE_NAME/metric_info.json` from each trace.

    As in merge_route_json.py a missing route counts as 0, but the divisor is the study's routes, not always 220.
    `more` are further keys for `merged.json`.
    """
    scores = [episode.score for episode in episodes if episode.score]
    successes = sum(score.succeeded for score in scores)
    unnumbered = [{key: value for key, value in record.items() if key != "index"} for record in records]
    merged = {
        "_checkpoint": {"records": sorted(unnumbered, key=lambda record: record["route_id"], reverse=True)},
        "driving score": sum(score.ds for score in scores) / len(episodes),
        "success rate": successes / len(episodes),
        "eval num": len(records),
        **more,
    }
    write_json(folder / "merged.json", merged, indent=4)
    for episode in episodes:
        if episode.folder and episode.record:
            file = folder / "metrics" / episode.record["save_name"] / "metric_info.json"
            game_s = episode.record["meta"]["duration_game"]
            if not file.exists():
                with contextlib.suppress(InputError):  # the trace is gone or damaged
                    write_json(file, metric_info(read_trace(episode.folder), game_s), indent=None)
