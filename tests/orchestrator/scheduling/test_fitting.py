"""Fitting slots and spare servers to a node, on a model of one."""

from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.scheduling.fitting import Fitting, Load, Share

CARD = "GPU-a"
TICKS_PER_S = {"ue4": 12, "ue5": 4}  # alone on the card


@dataclass
class ModelNode:
    """Its card is saturated by `saturation` episodes. The arms take turns."""

    card_gb: float = 80
    ram_gb: float = 500
    cores: int = 64
    saturation: float = 100
    slot_gb: float = 10
    neighbour_gb: float = 0

    def fitting(self, slots=1, fit_slots=True, spare_gb=None):
        self.share = Share(slots)
        idle = Load({CARD: self.card_gb}, self.ram_gb)
        return Fitting({CARD: self.share}, idle, self.cores, fit_slots=fit_slots, spare_gb=spare_gb)

    def load(self, arm):
        slots, spares = self.share.slots, self.share.spares
        slot_gb = self.slot_gb if arm == "ue5" else self.slot_gb / 2
        return Load(
            {CARD: self.card_gb - slots * slot_gb - spares * 5 - self.neighbour_gb},
            self.ram_gb - 10 * (slots + spares),
            busy_cores=2 * slots,
            driving={CARD: slots},
            ticks={arm: round(10 * TICKS_PER_S[arm] * min(slots, self.saturation))},
            driving_s={arm: 10 * slots},
        )

    def run(self, fitting, samples=60):
        loads = []
        for sample in range(samples):
            loads.append(self.load("ue5" if sample // 3 % 2 else "ue4"))
            fitting.observe(loads[-1], list(TICKS_PER_S))
        return loads


@pytest.mark.parametrize(
    ("node", "slots"),
    [
        (ModelNode(), 7),  # 90% of the card, at the larger arm's size
        (ModelNode(ram_gb=40), 3),
        (ModelNode(cores=11), 5),
        (ModelNode(saturation=2), 2),
        (ModelNode(saturation=1), 1),
        (ModelNode(card_gb=16), 1),
        (ModelNode(card_gb=0, slot_gb=0), 1),  # split into MIG slices, so it gives no figure
    ],
)
def test_slots_grow_until_memory_cores_or_throughput_end_it(node, slots):
    fitting = node.fitting()
    node.run(fitting)
    assert (node.share.slots, fitting.measuring) == (slots, False)


def test_nothing_grows_before_every_arm_has_been_measured():
    node = ModelNode()
    fitting = node.fitting()
    for _ in range(50):
        fitting.observe(node.load("ue4"), list(TICKS_PER_S))
    assert (node.share.slots, fitting.measuring) == (1, True)


@pytest.mark.parametrize(("card_gb", "spares"), [(80, 2), (51, 1), (48, 0)])
def test_a_given_number_of_slots_stays_and_gets_the_spare_servers_that_fit(card_gb, spares):
    node = ModelNode(card_gb)
    node.run(node.fitting(4, fit_slots=False, spare_gb=(5, 10)))
    assert node.share == Share(4, spares)


def test_short_memory_costs_the_spare_server_first_then_slots_one_at_a_time():
    node = ModelNode(saturation=2)
    fitting = node.fitting(spare_gb=(5, 10))
    node.run(fitting)
    assert node.share == Share(2, 1)
    node.neighbour_gb = 60
    fitting.observe(node.load("ue5"), ["ue5"])
    assert node.share == Share(2, 0)
    fitting.observe(node.load("ue5"), ["ue5"], leaving=True)
    assert node.share == Share(2, 0)
    node.run(fitting)
    assert node.share == Share(1, 0)


@given(
    st.builds(
        ModelNode,
        card_gb=st.floats(24, 140),
        ram_gb=st.floats(12, 500),
        cores=st.integers(2, 64),
        saturation=st.floats(1, 20),
        slot_gb=st.floats(5, 20),
    )
)
def test_growing_never_reaches_the_reserve(node):
    for load in node.run(node.fitting(spare_gb=(5, 10))):
        assert load.free_gb[CARD] >= 0.0999 * node.card_gb and load.free_ram_gb >= 0.0999 * node.ram_gb
        assert load.busy_cores <= node.cores
