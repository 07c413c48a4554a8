"""`orchestrator plan` for a config with more than two arms."""

import json

from tests.support import orchestrator


def test_it_prices_every_arm_and_allows_for_every_test(tmp_path):
    two = json.loads(orchestrator("plan", "--json", cwd=tmp_path).stdout)["designs"][0]
    (tmp_path / "orchestrator.yaml").write_text(
        "{agents: {a: noisy, b: reference}, engine: [ue4, ue5, 0.9.16]}"
    )
    six = json.loads(orchestrator("plan", "--json", cwd=tmp_path).stdout)["designs"][0]
    assert (two["episodes"], six["episodes"]) == (120, 360) and six["mde"] > two["mde"]
    assert "2 agents on 3 engines, whose 9 tests" in orchestrator("plan", cwd=tmp_path).stdout


def test_the_configs_seeds_and_reruns_count_without_a_route_file(tmp_path):
    (tmp_path / "orchestrator.yaml").write_text("{seeds: 5, reruns: 2}")
    given = json.loads(orchestrator("plan", "--json", cwd=tmp_path).stdout)["designs"][0]
    assert (given["seeds"], given["episodes"]) == (5, 2 * given["routes"] * (5 + 2))
