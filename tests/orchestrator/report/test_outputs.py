import csv
import io
import json
import re
import shutil
import subprocess
from dataclasses import replace

import pytest
from rich.console import Console

from orchestrator.analysis.sizing import register
from orchestrator.analysis.summary import summarise
from orchestrator.config.design import Assumptions, Design
from orchestrator.report.outputs import write_outputs
from orchestrator.report.terminal import print_summary
from orchestrator.results.comparison import RouteInfo
from tests.orchestrator.made_up import comparison
from tests.support import needs

FILES = ("table.csv", "table.md", "table.tex", "report.html")
NASTY = "=1+1|<script>x</script>[bold]\\input{a}_%\x1b[2J"
STUDIES = {
    "both": comparison(
        [[100, 60]] * 11 + [[80, 80]], [[40, 30]] * 11 + [[None, None]], reruns=([[100]], [[90]])
    ),
    "one engine": comparison([[100], [None]]),
    "sequential, with later runs": comparison(
        [[100, 90]] * 20,
        [[10, 20]] * 20,
        registration=register(
            Design(stopping="sequential", target_ds=10),
            Assumptions(),
            dict.fromkeys(map(str, range(62)), ""),
            1,
            0,
            3,
        ),
    ),
    "one route": comparison([[100]], [[50]]),
    "nothing scored": comparison([[None]], [[None]], rules="bench2drive"),
}
# Runs in a page that frames the report, because the report itself allows no script.
MEASURE = """<iframe src="report.html" width="%d" height="900" onload="
const page = this.contentDocument, box = node => node.getBoundingClientRect();
const plot = box(page.querySelector('.routes td.plot svg'));
const runs = [...page.querySelectorAll('.routes tbody tr:first-child .baseline use')].map(box);
document.title = JSON.stringify({
  first: page.querySelector('h1').textContent,
  verdictTop: box(page.querySelector('h1')).top,
  overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  scores: runs.map(run => Math.round(100 * (run.left + run.width / 2 - plot.left) / plot.width)),
  fetched: this.contentWindow.performance.getEntriesByType('resource').length,
  scripts: page.scripts.length,
})"></iframe>"""


def printed(study, width=80):
    output = io.StringIO()
    print_summary(summarise(study), Console(file=output, width=width))
    return output.getvalue()


def written(study, folder):
    write_outputs(study, summarise(study), folder)
    return {name: (folder / name).read_text() for name in FILES}


def with_nasty_text():
    study = STUDIES["both"].with_runs(
        lambda side: [
            replace(run, route_id=NASTY, disagreements=[NASTY]) if run.route_id == "0" else run
            for run in side.runs
        ]
    )
    return replace(
        study, routes=[RouteInfo(NASTY, NASTY), *study.routes[1:]], notes=[NASTY], settings={NASTY: NASTY}
    )


@pytest.mark.parametrize("name", STUDIES)
def test_every_output_says_stand_in_and_which_harness_ran(tmp_path, name):
    for text in (printed(STUDIES[name]), *written(STUDIES[name], tmp_path).values()):
        assert "stand-in" in text and "executor" in text


def test_real_results_never_mention_the_stand_in(tmp_path):
    study = replace(STUDIES["both"], simulator="carla")
    assert not any("stand-in" in text for text in (printed(study), *written(study, tmp_path).values()))


def test_the_terminal_table_fits_eighty_columns_with_its_figures_whole():
    study = replace(STUDIES["both"], routes=[RouteInfo(str(i), "A" * 60) for i in range(12)])
    lines = printed(study).splitlines()
    assert max(map(len, lines)) <= 80
    assert any(re.fullmatch(r"0 .* 80\.0 +\[84, 100\] +35\.0 +\[0, 100\] +-45\.0 *", line) for line in lines)


def test_the_terminal_gives_the_verdict_and_what_is_missing():
    text = " ".join(printed(STUDIES["both"]).split())
    assert "Different: ue5 scores 45.0 DS lower than ue4 over 11 routes" in text
    assert "route 11, seed 0 on ue5: the server crashed (3 attempts)" in text


def test_a_long_table_shows_its_largest_differences():
    text = printed(comparison([[100]] * 200, [[100]] * 199 + [[3]]))
    assert len(text.splitlines()) < 40 and re.search(r"199 +left +100\.0 +3\.0 +-97\.0", text)


def test_with_one_engine_the_candidate_is_null():
    summary = summarise(STUDIES["one engine"])
    row = summary["routes"][0]
    assert (summary["sides"]["candidate"], summary["difference"], row["candidate"], row["delta"]) == (
        None,
    ) * 4


def test_the_csv_has_a_row_for_each_route_and_no_score_for_a_missing_one(tmp_path):
    rows = list(csv.DictReader(io.StringIO(written(STUDIES["both"], tmp_path)["table.csv"])))
    assert (len(rows), float(rows[0]["delta"]), rows[0]["baseline_runs"]) == (12, -45, "100.0 60.0")
    assert (rows[-1]["candidate_mean"], rows[-1]["unpaired"]) == ("", "ue5: the server crashed (3 attempts)")


def test_users_text_stays_text(tmp_path):
    files, terminal = written(with_nasty_text(), tmp_path), printed(with_nasty_text(), 100)
    assert not any("\x1b" in text for text in (terminal, *files.values()))
    assert "[bold]" in terminal and "disagree (!)" in terminal
    assert next(csv.DictReader(io.StringIO(files["table.csv"])))["route"].startswith("'=1+1")
    assert "<script" not in files["report.html"] and "&lt;script&gt;" in files["report.html"]
    assert r"\input" not in files["table.tex"] and r"\textbackslash{}input\{a\}\_\%" in files["table.tex"]
    table = [line for line in files["table.md"].splitlines() if line.startswith("|")]
    assert len({len(re.findall(r"(?<!\\)\|", line)) for line in table}) == 1


@pytest.mark.parametrize("width", [1100, 400])
def test_in_a_browser_the_verdict_comes_first_and_runs_sit_at_their_scores(tmp_path, width):
    needs(shutil.which("chromium"), "chromium")
    written(with_nasty_text(), tmp_path)
    (tmp_path / "frame.html").write_text(MEASURE % width)
    options = [
        "--headless",
        "--no-sandbox",
        "--allow-file-access-from-files",
        f"--user-data-dir={tmp_path}/profile",
    ]
    command = ["chromium", *options, "--dump-dom", (tmp_path / "frame.html").as_uri()]
    page = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    seen = json.loads(re.search("<title>(.*)</title>", page)[1])
    assert seen.pop("verdictTop") < 400
    assert seen == {"first": "Different", "overflow": 0, "scores": [100, 60, 100], "fetched": 0, "scripts": 0}
