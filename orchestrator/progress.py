"""Live progress on standard error: a bar on a terminal, plain lines elsewhere."""

import contextlib
import time
from collections.abc import Callable, Iterator
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

LINE_EVERY_S = 10.0
console = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)


def one_line(line: str) -> str:
    """Line breaks and control characters become spaces, since messages quote logs."""
    return "".join(character if character.isprintable() else " " for character in line)


def say(line: str) -> None:
    console.print(one_line(line))


def time_left(done: int, to_do: int, elapsed_s: float) -> str:
    return f"about {timedelta(seconds=round(elapsed_s / done * to_do))} left" if done and to_do else ""


@contextlib.contextmanager
def counting(label: str, already: int, total: int) -> Iterator[Callable[[], None]]:
    """Yields the function to call for each episode that is settled."""
    columns = (
        TextColumn(label),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}"),
    )
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    row = bar.add_task("", total=total, completed=already)
    started = time.monotonic()
    last_line = started - LINE_EVERY_S

    def advance() -> None:
        nonlocal last_line
        bar.advance(row)
        now, done = time.monotonic(), int(bar.tasks[row].completed)
        left = time_left(done - already, total - done, now - started)
        bar.update(row, description=left)
        if not console.is_terminal and (now - last_line >= LINE_EVERY_S or done == total):
            last_line = now
            say(f"{label}: {done} of {total}" + (f", {left}" if left else ""))

    with bar if console.is_terminal else contextlib.nullcontext():
        yield advance
