"""The `paper` folder: tables, a figure and a methods paragraph, each ready to be included in a paper."""

import errno
from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path

from orchestrator.report import drawing, exports, split_table
from orchestrator.report.explanation_figures import read_explanations
from orchestrator.report.figure import figure, figure_caption
from orchestrator.report.latex import SHRINK_TO_FIT, escape, table_latex
from orchestrator.report.methods import methods
from orchestrator.report.paper_tables import TABLES, paper_tables
from orchestrator.results.explanation import Explanation
from orchestrator.results.metric_rows import MetricRow, metric_rows
from orchestrator.results.summary import Summary
from routekit.files import write_atomically

FOLDER = "paper"
NOTICE = "Written by carla-orchestrator, which will write it again: edit a copy."
FILES = (
    *(f"{name}.tex" for name in (*TABLES, split_table.NAME, "figure", "methods", "paper")),
    *("figure.pdf", "figure.svg", "methods.md", "metrics.csv"),
)
_CSV_HEADING = ",".join(field.name for field in fields(MetricRow)[:4])
_FIGURE = r"""\begin{figure}[tp]
\centering
%% The picture lies beside this file, from wherever this file is included.
\edef\resultsfigure{\ifdefined\CurrentFilePath\ifx\CurrentFilePath\empty\else\CurrentFilePath/\fi\fi figure.pdf}
%s
\resizebox{!}{\ifdim\height>0.75\textheight 0.75\textheight\else\height\fi}{\includegraphics{\resultsfigure}}}
\caption{%s}
\label{fig:results}
\end{figure}
"""
_DOCUMENT = r"""\documentclass{article}
\usepackage{booktabs,graphicx}
\setlength{\textwidth}{5.5in}
\setlength{\textheight}{9in}
\setlength{\oddsidemargin}{0.5in}
\setlength{\topmargin}{-0.5in}
\begin{document}
%s
\end{document}
"""


def write_paper(summary: Summary, folder: Path) -> None:
    """Into `folder/paper`. Raises FileExistsError rather than replace a file that is the user's own."""
    paths = {name: folder / FOLDER / name for name in FILES}
    for path in paths.values():
        if path.exists() and not _is_ours(path):
            cause = f"{FOLDER}/{path.name} is not a file that we wrote, and would be lost; move it away"
            raise FileExistsError(errno.EEXIST, cause)
    contents = dict(_contents(summary, read_explanations(folder, summary)))
    for name, path in paths.items():
        if name in contents:
            write_atomically(path, contents[name])
        else:
            path.unlink(missing_ok=True)  # it would show earlier results


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(200)
    return NOTICE.encode() in start or start.startswith(_CSV_HEADING.encode())


def _contents(summary: Summary, explanations: Sequence[Explanation]) -> Iterator[tuple[str, str | bytes]]:
    paragraph = methods(summary)
    sources = {"methods": rf"{{\sloppy {escape(paragraph)}\par}}" + "\n"}
    tables = [*paper_tables(summary), split_table.split_table(summary, explanations)]
    sources |= {table.name: table_latex(table) for table in tables if table}
    if picture := figure(summary):
        sources["figure"] = _FIGURE % (SHRINK_TO_FIT, escape(figure_caption(summary)))
        yield "figure.pdf", drawing.as_pdf(picture, NOTICE)
        yield "figure.svg", drawing.as_svg(picture, NOTICE)
    sources["paper"] = _DOCUMENT % "\n".join(rf"\input{{{name}.tex}}" for name in sources)
    for name, source in sources.items():
        yield f"{name}.tex", f"% {NOTICE}\n% Needs \\usepackage{{booktabs,graphicx}}\n{source}"
    yield "methods.md", f"<!-- {NOTICE} -->\n\n{exports.markdown_text(paragraph)}\n"
    yield "metrics.csv", exports.rows_csv(MetricRow, metric_rows(summary))
