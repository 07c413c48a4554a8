"""A short study with a deterministic agent, so that every way of running it must give the same table."""

import functools
import json
import tempfile

from tests.support import orchestrator

SHORT = ("--agent", "reference", "--route", "0", "--route", "1", "--seeds", "1", "--reruns", "0")


def scores(summary):
    return {row["id"]: (row["baseline"]["runs"], row["candidate"]["runs"]) for row in summary["routes"]}


def summary_of(done):
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@functools.cache
def scores_of_run(*options):
    with tempfile.TemporaryDirectory() as folder:
        return scores(summary_of(orchestrator("run", *options, "--json", cwd=folder)))
