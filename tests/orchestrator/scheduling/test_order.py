"""Which episode starts next."""

from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from orchestrator.results.episodes import Episode
from orchestrator.scheduling.order import LOOKAHEAD, Waiting
from orchestrator.supervision.task import Task


def task(arm, route, look=0, town="Town01", length=100, repeat=0):
    return Task(Episode(arm, str(route), 0, repeat), SimpleNamespace(town=town), (None,) * length, look=look)


def waiting_of(tasks):
    return Waiting(tasks, lambda each: each.episode.arm, lambda each: len(each.dense_route))


def driven_by_one_worker(tasks, lookahead=LOOKAHEAD):
    waiting, order = waiting_of(tasks), []
    while True:
        previous = order[-1] if order else None
        chosen = waiting.next_for_server(waiting.in_order(), previous and previous.episode.arm, lookahead)
        if not chosen:
            return order
        same_arm = (each for each in waiting.in_order() if each.episode.arm == chosen.episode.arm)
        order.append(waiting.next_for_town(same_arm, previous))
        waiting.remove(order[-1])


def test_a_worker_keeps_its_town_unless_another_route_is_much_longer():
    tasks = [task("a", n, town=town, length=length) for n, (town, length) in enumerate(
        [("A", 100), ("B", 110), ("A", 120), ("B", 300), ("B", 20)]
    )]  # fmt: skip
    assert [each.episode.route_id for each in driven_by_one_worker(tasks)] == ["3", "1", "2", "0", "4"]


def test_a_retry_goes_first_and_reruns_fill_the_wait_for_a_look():
    later, rerun, first, failed = (
        task("a", 2, look=1),
        task("a", 0, repeat=1),
        task("a", 0),
        task("a", 1, length=5),
    )
    waiting = waiting_of([later, rerun, first, failed])
    waiting.remove(failed)
    waiting.retry(failed)
    assert list(waiting.in_order()) == [failed, first, rerun, later]


def test_arms_alternate_without_a_lookahead():
    tasks = [task(arm, route) for route in range(3) for arm in "ab"]
    assert "".join(each.episode.arm for each in driven_by_one_worker(tasks, 1)) == "ababab"
    assert "".join(each.episode.arm for each in driven_by_one_worker(tasks)) == "aaabbb"


@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from("ABC"), st.integers(1, 400)), max_size=60))
def test_every_episode_starts_once_looks_go_in_order_and_no_arm_gets_far_ahead(routes):
    tasks = [task(arm, number, *route) for number, route in enumerate(routes) for arm in "ab"]
    order = driven_by_one_worker(tasks)
    assert sorted(each.episode for each in order) == sorted(each.episode for each in tasks)
    assert [each.look for each in order] == sorted(each.look for each in order)
    lead = 0
    for each in order:
        lead += 1 if each.episode.arm == "a" else -1
        assert abs(lead) <= LOOKAHEAD
