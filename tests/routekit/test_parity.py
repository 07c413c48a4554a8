"""Our scorer against records that the official evaluator wrote, with no checkout."""

import json
from pathlib import Path

import pytest

from leaderboard_ue4.parity import RACE, CollisionCallback, check_parity
from routekit.events import Kind
from routekit.rules import LEADERBOARD_2_0, RULES, Limits
from routekit.scorer import rescore
from routekit.trace import Switch, read_trace
from tests.routekit.ticks import cruise, hit, record, stand, write_trace

GOLDEN = {
    file.parent: json.loads(file.read_text())
    for file in sorted(Path(__file__).parent.glob("golden/*/*/*.json"))
}
# What the evaluator takes from the wall clock, or from the scenario and weather tables that our routes lack.
NOT_MEASURED = ("duration_system", "scenario_name", "save_name")


def measured(route_record):
    """As text, so that the order of the keys counts, and 100 differs from 100.0."""
    lines = json.dumps(route_record, indent=1).splitlines()
    return [line for line in lines if not any(key in line for key in NOT_MEASURED)]


@pytest.mark.parametrize("folder", GOLDEN, ids=lambda folder: f"{folder.parent.name}-{folder.name}")
def test_our_record_of_a_recorded_drive_is_the_official_one_to_the_letter(folder):
    golden = GOLDEN[folder]
    ours = rescore(folder, RULES[golden["rules"]], Limits(**golden["limits"]))
    assert measured(ours) == measured(golden["record"])


def test_the_recorded_drives_trigger_every_criterion_and_rule_set():
    records = [golden["record"] for golden in GOLDEN.values()]
    triggered = {kind for kind in Kind if any(one["infractions"].get(kind.value) for one in records)}
    assert triggered == set(Kind)
    assert {golden["rules"] for golden in GOLDEN.values()} == set(RULES)


def test_the_recorded_drives_have_every_switch_of_a_scenario_under_every_rule_set():
    seen = {
        (golden["rules"], mark.switch)
        for folder, golden in GOLDEN.items()
        for mark in read_trace(folder).marks
    }
    with_switches = [name for name, rules in RULES.items() if rules.major_version == 2]
    assert seen == {(rules, switch) for rules in with_switches for switch in Switch}


CRASH = cruise(0, 50) + stand(49.75, 20) + cruise(50)
CONTACT = hit(99)  # at speed; one tick later the ego stands, and a contact is free


def parity_with(folder, recorded, heard, official_contacts):
    trace = read_trace(write_trace(folder, CRASH, contacts=recorded))
    return check_parity(trace, record(CRASH, contacts=official_contacts), LEADERBOARD_2_0, Limits(), heard)


def test_a_callback_that_ran_late_upstream_is_named_as_a_race(tmp_path):
    disagreements, (flag,) = parity_with(tmp_path, [CONTACT], [CollisionCallback(CONTACT, CONTACT.frame)], [])
    assert disagreements == [] and flag.startswith(RACE) and "ours 60.0, official 100.0" in flag


def test_the_same_difference_with_a_punctual_callback_is_a_disagreement(tmp_path):
    parity = parity_with(tmp_path, [CONTACT], [CollisionCallback(CONTACT, CONTACT.frame - 1)], [])
    assert (parity.disagreements[0], parity.flags) == ("score_composed: ours 60.0, official 100.0", [])


def test_a_contact_that_our_trace_lacks_is_never_put_down_to_the_race(tmp_path):
    parity = parity_with(tmp_path, [], [CollisionCallback(CONTACT, CONTACT.frame - 1)], [CONTACT])
    assert (parity.disagreements[0], parity.flags) == ("score_composed: ours 100.0, official 60.0", [])
