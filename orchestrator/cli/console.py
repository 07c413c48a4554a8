"""The command's standard streams. Log records and the progress bar go to standard error."""

import errno
import io
import logging
import signal
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from orchestrator.progress import Progress

if TYPE_CHECKING:
    import rich.progress


def one_line(line: str) -> str:
    """Line breaks and control characters become spaces, since messages quote logs."""
    return "".join(character if character.isprintable() else " " for character in line)


def say(line: str) -> None:
    print(one_line(line), file=sys.stderr, flush=True)


def show_logs() -> None:
    logger = logging.getLogger("orchestrator")
    logger.setLevel(logging.DEBUG)
    logger.addHandler(_Handler())
    logger.propagate = False


def outlive_the_terminal() -> None:
    """A study goes on, and writes its report, after its terminal or the reader of its output has gone."""
    signal.signal(signal.SIGHUP, lambda *_: None)  # not SIG_IGN, which servers and agents would inherit
    sys.stdout, sys.stderr = (
        io.TextIOWrapper(
            io.BufferedWriter(_DroppingStream(stream.fileno(), "w", closefd=False)),
            stream.encoding,
            stream.errors,
            line_buffering=True,
        )
        for stream in (sys.stdout, sys.stderr)
    )


class _DroppingStream(io.FileIO):
    """Drops what is written once nobody can read it."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno not in (errno.EIO, errno.EPIPE):
                raise
            return len(data)


class _Handler(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._bar: rich.progress.Progress | None = None

    def emit(self, record: logging.LogRecord) -> None:
        progress = getattr(record, "progress", None)
        if progress and (self._bar or sys.stderr.isatty()):
            self._draw(progress)
        elif record.levelno >= logging.INFO:
            say(record.getMessage())

    def _draw(self, progress: Progress) -> None:
        if self._bar is None:
            self._bar = _new_bar(progress.label)
        self._bar.update(
            self._bar.task_ids[0],
            completed=progress.done,
            total=progress.total,
            description=progress.time_left,
            under_way=progress.under_way,
        )
        if progress.ended:
            self._bar.stop()
            self._bar = None


def _new_bar(label: str) -> "rich.progress.Progress":
    from rich import progress
    from rich.console import Console, RenderableType
    from rich.text import Text

    class BarWithEpisodes(progress.Progress):
        def get_renderables(self) -> Iterator[RenderableType]:
            yield from super().get_renderables()
            for task in self.tasks:
                for line in task.fields.get("under_way", ()):
                    yield Text(f"  {one_line(line)}", style="dim", no_wrap=True, overflow="ellipsis")

    bar = BarWithEpisodes(
        progress.TextColumn(label),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}"),
        console=Console(stderr=True, highlight=False, soft_wrap=True),
        transient=True,
    )
    bar.add_task("")
    bar.start()
    return bar
