"""The error of a mean over routes, where routes that share a site may be alike."""

from collections.abc import Iterable, Mapping


def shared_sites(route_ids: Iterable[str], sites: Mapping[str, str]) -> tuple[str, ...]:
    """The site of each route, in order; empty if no two share one."""
    found = tuple(sites.get(route_id, route_id) for route_id in route_ids)
    return found if len(set(found)) < len(found) else ()
