"""`orchestrator clip`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from orchestrator.cli import options


def clip(
    folder: options.Study,
    route: Annotated[str, Option(help="The route's id.", metavar="ID", show_default=False)],
    seed: Annotated[int, Option(help="The episode's seed.", metavar="N")] = 0,
    rerun: Annotated[int, Option(help="That rerun of the seed.", metavar="N", show_default=False)] = 0,
    at: Annotated[float | None, Option(help="Only the ten seconds around this.", metavar="SECONDS")] = None,
    out: Annotated[Path | None, Option(help="Default: in STUDY/clips.", metavar="FILE.webp")] = None,
) -> None:
    """Draw every arm's drive of a route side by side, from their traces.

    Example: orchestrator clip studies/first --route 3 --seed 1
    """
    from orchestrator.cli.console import say
    from orchestrator.report.clip import make_clip
    from orchestrator.results.episodes import Episode
    from orchestrator.study.folder import StudyFolder
    from orchestrator.study.results import read_comparison
    from routekit.errors import InputError
    from routekit.files import write_atomically

    if out and out.suffix.lower() != ".webp":
        raise InputError(f"{out}: a clip is an animated WebP; end the name in .webp")
    study = StudyFolder(folder)
    comparison = read_comparison(study)
    try:
        made = make_clip(comparison, route, seed, rerun, at)
    except InputError as error:
        raise InputError(f"{study.folder}: {error}") from error
    name = f"route-{route}-{Episode('', route, seed, rerun).run_name}" + ("" if at is None else f"-at-{at:g}")
    file = out.expanduser() if out else study.folder / "clips" / f"{name}.webp"
    try:
        write_atomically(file, made.webp)
    except OSError as error:
        raise InputError(f"{file} cannot be written ({error.strerror}); give another --out") from error
    for reason in made.left_out:
        say(reason)
    for arm, playback in made.playbacks.items():
        for moment in playback.moments:
            say(f"{arm} at {moment.time_s:.1f} s: {moment.what}{moment.during}{moment.aftermath}")
    print(file)
