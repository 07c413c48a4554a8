import csv
import io
import re
from dataclasses import replace

import pytest

from orchestrator.analysis.sizing import register
from orchestrator.analysis.summary import summarise
from orchestrator.config.design import Assumptions, Design, StudyShape
from orchestrator.report.outputs import write_outputs
from orchestrator.results.comparison import RouteInfo
from tests.orchestrator.made_up import arm, comparison, of_arms, printed, record, with_retries

FILES = ("table.csv", "table.md", "table.tex", "report.html")
NASTY = "=1+1|<script>x</script>[bold]\\input{a}_%\x1b[2J"
TWO_BY_TWO = {"a/ue4": 100, "a/ue5": 100, "b/ue4": 100, "b/ue5": 20}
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
            StudyShape(),
            dict.fromkeys(map(str, range(62)), ""),
            1,
            0,
            3,
        ),
    ),
    "two by two": of_arms(
        *(arm(name, [[score, 90]] * 11 + [[80, None]]) for name, score in TWO_BY_TWO.items())
    ),
    "two by two, nothing scored": of_arms(*(arm(name, [[None]]) for name in TWO_BY_TWO)),
    "one route": comparison([[100]], [[50]]),
    "nothing scored": comparison([[None]], [[None]], rules="bench2drive"),
}


def written(study, folder):
    write_outputs(study, summarise(study), folder)
    return {name: (folder / name).read_text() for name in FILES}


def with_nasty_text():
    study = STUDIES["both"].with_episodes(
        lambda own: [
            replace(run, route_id=NASTY, disagreements=[NASTY]) if run.route_id == "0" else run
            for run in own.episodes
        ]
    )
    return replace(study, routes=[RouteInfo(NASTY, NASTY), *study.routes[1:]], notes=[NASTY])


@pytest.mark.parametrize("name", STUDIES)
def test_every_output_says_stand_in_and_which_harness_ran(tmp_path, name):
    for text in (printed(STUDIES[name]), *written(STUDIES[name], tmp_path).values()):
        assert "stand-in" in text and "executor" in text


def test_real_results_never_mention_the_stand_in(tmp_path):
    study = replace(STUDIES["both"], arms=[replace(own, simulator="carla") for own in STUDIES["both"].arms])
    assert not any("stand-in" in text for text in (printed(study), *written(study, tmp_path).values()))


def test_the_terminal_table_fits_eighty_columns_with_its_figures_whole():
    study = replace(STUDIES["both"], routes=[RouteInfo(str(i), "A" * 60) for i in range(12)])
    lines = printed(study).splitlines()
    assert max(map(len, lines)) <= 80
    assert any(re.fullmatch(r"1 .* 80\.0 +35\.0 +-45\.0 +\[-57\.2, \+57\.2\] *", line) for line in lines)
    # Route 0 has a rerun of 90 after 40, which widens its band: t(4) x sqrt(800 / 2 + 1250 / 2).
    assert any(re.fullmatch(r"0 .* 80\.0 +35\.0 +-45\.0 +\[-88\.9, \+88\.9\] *", line) for line in lines)


def test_the_terminal_gives_the_verdict_and_what_is_missing():
    text = " ".join(printed(STUDIES["both"]).split())
    assert "Different: ue5 scores 45.0 DS lower than ue4 over 11 routes" in text
    assert "route 11, seed 0 on ue5: the server crashed (3 attempts)" in text


def test_a_long_table_shows_its_largest_differences():
    text = printed(comparison([[100]] * 200, [[100]] * 199 + [[3]]))
    assert len(text.splitlines()) < 60 and re.search(r"199 +left +100\.0 +3\.0 +-97\.0", text)


def test_with_one_engine_the_candidate_is_null():
    summary = summarise(STUDIES["one engine"]).as_json()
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
    for text in (files["table.csv"], (tmp_path / "episodes.csv").read_text()):
        assert next(csv.DictReader(io.StringIO(text)))["route"].startswith("'=1+1")
    assert "<script" not in files["report.html"] and "&lt;script&gt;" in files["report.html"]
    assert r"\input" not in files["table.tex"] and r"\textbackslash{}input\{a\}\_\%" in files["table.tex"]
    table = [line for line in files["table.md"].splitlines() if line.startswith("|")]
    assert len({len(re.findall(r"(?<!\\)\|", line)) for line in table}) == 1


def every_format(study, folder):
    return [" ".join(text.split()) for text in (printed(study, 100), *written(study, folder).values())]


@pytest.mark.parametrize(
    ("name", "retried"), [("both", "ue5"), ("one engine", "ue4"), ("two by two", "b/ue4")]
)
def test_every_table_shows_the_retried_episodes_and_both_readings(tmp_path, name, retried):
    terminal, as_csv, *others = every_format(with_retries(STUDIES[name], retried, [0], 5), tmp_path)
    assert all("(stalled)" in text for text in (terminal, as_csv, *others))
    assert all("had stalled or been penalised when they broke" in text for text in (terminal, *others))


def test_the_mean_row_carries_its_interval():
    found = summarise(STUDIES["both"]).difference
    assert f"Mean 80.0 35.0 -45.0 [{found.low:+.1f}, {found.high:+.1f}]" in " ".join(
        printed(STUDIES["both"]).split()
    )


def test_one_arms_band_holds_the_mean_beside_it_and_the_noise_between_seeds_is_given():
    text = " ".join(printed(comparison([[100, 46, 57]] * 2, reruns=([[100]] * 2, ()))).split())
    assert "0 left 67.7 [10.7, 100.0]" in text  # t(6) x 28.5 x sqrt(2 / 3) either way
    assert "28.5 between seeds and 0.0 between reruns" in text and "On 2 routes, the car got stuck" in text


@pytest.mark.parametrize(("completion", "said"), [(100, True), (60, False)])
def test_a_gap_that_is_mostly_the_minimum_speed_penalty_is_named(completion, said):
    slow = record(completion, 0.85, min_speed_infractions=["Average speed is 50.0% of the traffic's one"])
    assert ("minimum-speed penalty" in printed(comparison([[100]] * 3, [[slow]] * 3), 100)) == said


def test_real_scores_beside_the_stand_ins_are_not_called_the_stand_ins(tmp_path):
    study = of_arms(arm("real", [[90]], simulator="carla"), arm("fake", [[80]]))
    terminal, as_csv, *others = every_format(study, tmp_path)
    assert all("The scores of fake are from the stand-in" in text for text in (terminal, *others))
    assert "carla against stand-in" in as_csv and summarise(study).simulator == "mixed"


def test_four_arms_get_one_table_with_every_contrast_and_the_interaction(tmp_path):
    terminal, as_csv, *others = every_format(STUDIES["two by two"], tmp_path)
    for text in (terminal, *others):
        assert "(b - a) x (ue5 - ue4)" in text and "b fares 36.7 DS worse than a" in text
    assert as_csv.count("stand-in") == 4 * 12


def test_the_episodes_file_has_a_row_for_every_episode(tmp_path):
    written(with_retries(STUDIES["both"], "ue4", [0], 5), tmp_path)
    rows = list(csv.DictReader((tmp_path / "episodes.csv").read_text().splitlines()))
    expected = {
        "arm": "ue4",
        "route": "0",
        "seed": "0",
        "rerun": "0",
        "ds": "100.0",
        "attempts": "2",
        "reused": "false",
    }
    assert len(rows) == 2 * 25 and expected.items() <= rows[0].items()
    assert (rows[-1]["status"], rows[-1]["ds"], rows[-1]["red_light"], rows[0]["red_light"]) == (
        "Missing",
        "",
        "",
        "0",
    )


def test_a_narrow_terminal_cuts_no_figure_of_a_wide_table():
    study = of_arms(*(arm(f"checkpoint-{number}/ue4", [[10.5 + number]] * 10) for number in range(8)))
    assert re.search(r"Mean +" + " +".join(rf"{10 + number}\.5" for number in range(8)), printed(study, 60))
