"""What each stall limit would have saved in a pilot, in the terminal."""

from rich.console import Console

from orchestrator.analysis.stall_prices import StallPrice, StallPrices
from orchestrator.plural import count
from orchestrator.report.table import Column
from orchestrator.report.terminal import print_table, say
from orchestrator.report.wording import points, signed

LISTED_SCORES = 5  # for each limit


def print_stall_prices(found: StallPrices, console: Console) -> None:
    console.print()
    say(
        console, f"What `limits.stall_s` would have saved in {count(found.episodes, 'pilot episode')}", "bold"
    )
    if any(price.ended for price in found.prices):
        print_table(console, _savings(found))
        console.print()
        say(
            console,
            "Ended and DS changed count episodes, and an arm's column is the change in its mean DS. Ticks and scores "
            "are exact for these drives; the slot time saved takes each drive's ticks to be equally slow. "
            "Scores with a stall limit are not the official ones.",
        )
        _print_changed_scores(found, console)
    elif found.prices:
        say(console, f"Nothing: no episode stalled for {found.prices[0].stall_s:g} s.")
    if found.own_stall_s is not None:
        say(console, f"The pilot had a limit of {found.own_stall_s:g} s, so only shorter ones can be priced.")
    if found.without_trace:
        say(
            console,
            f"Left out because their traces are gone or incomplete: {count(found.without_trace, 'episode')}.",
            "yellow",
        )


def _savings(found: StallPrices) -> list[Column]:
    prices = found.prices

    def slot_time(price: StallPrice) -> str:
        return f"{points(price.slot_s_saved / 60)} ({price.slot_s_saved / found.slot_s:.0%})"

    return [
        Column("Limit (s)", [f"{price.stall_s:g}" for price in prices]),
        Column("Ended", [str(len(price.ended)) for price in prices]),
        Column(
            "Ticks saved", [f"{one.ticks_saved:,} ({one.ticks_saved / found.ticks:.0%})" for one in prices]
        ),
        Column("Slot minutes", list(map(slot_time, prices))),
        Column("DS changed", [str(len(price.changed)) for price in prices]),
        *(Column(arm, [signed(price.ds_change[arm]) for price in prices]) for arm in prices[0].ds_change),
    ]


def _print_changed_scores(found: StallPrices, console: Console) -> None:
    rows = [(price.stall_s, one) for price in found.prices for one in price.changed[:LISTED_SCORES]]
    if not rows:
        return
    print_table(
        console,
        [
            Column("Limit (s)", [f"{stall_s:g}" for stall_s, _ in rows]),
            Column("Arm", [one.arm for _, one in rows], numeric=False),
            Column("Route", [one.route for _, one in rows], numeric=False),
            Column("Seed", [f"{one.seed}" + f", rerun {one.rerun}" * bool(one.rerun) for _, one in rows]),
            Column("DS", [f"{one.ds:.2f}" for _, one in rows]),
            Column("DS with it", [f"{one.ds_with_limit:.2f}" for _, one in rows]),
        ],
    )
    if len(rows) < sum(len(price.changed) for price in found.prices):
        say(console, f"These are each limit's {LISTED_SCORES} largest changes; --json lists all.", "dim")
