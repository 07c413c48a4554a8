"""A summary as files: JSON, tables, the report and the parts of a paper."""

from pathlib import Path

from orchestrator.report import exports
from orchestrator.report.html import report_html
from orchestrator.report.paper import write_paper
from orchestrator.results.comparison import Comparison
from orchestrator.results.episode_rows import EpisodeRow, episode_rows
from orchestrator.results.summary import FILE_NAME, Summary
from routekit.files import write_atomically, write_json


def write_outputs(comparison: Comparison, summary: Summary, folder: Path) -> None:
    write_json(folder / FILE_NAME, summary.as_json())
    write_atomically(folder / "episodes.csv", exports.rows_csv(EpisodeRow, episode_rows(comparison, folder)))
    write_atomically(folder / "table.csv", exports.as_csv(summary))
    write_atomically(folder / "table.md", exports.as_markdown(summary))
    write_atomically(folder / "table.tex", exports.as_latex(summary))
    write_atomically(folder / "report.html", report_html(comparison, summary, folder))
    write_paper(summary, folder)
