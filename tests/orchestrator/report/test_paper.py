import io
import json
import re
import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.console import Console

import orchestrator
from orchestrator.analysis.abilities import ABILITIES_OF_KIND
from orchestrator.analysis.sizing import register
from orchestrator.analysis.summary import summarise
from orchestrator.config.design import Assumptions, Design, StudyShape
from orchestrator.report.figure import figure
from orchestrator.report.methods import methods
from orchestrator.report.paper import write_paper
from orchestrator.report.paper_tables import metrics_table, paper_tables
from orchestrator.report.remarks import cautions
from orchestrator.report.terminal import print_summary
from orchestrator.results.comparison import RouteInfo
from orchestrator.results.episode_rows import episode_rows
from orchestrator.results.settings import StudySettings
from routekit.rules import Limits
from tests.orchestrator.made_up import KINDS, arm, comparison, of_arms, record, result_file, with_retries
from tests.orchestrator.workflows.explain.test_split import explained, four
from tests.support import needs

AWKWARD = r"[a]_%&#\input{x}~^$<é"
FOREIGN = "模型-\N{GREEK SMALL LETTER BETA}"
TWO = comparison([[100, 60]] * 11 + [[80, 80]], [[40, 30]] * 11 + [[None, None]])


def crowded():
    """Three agents on two engines, with awkward names, every kind of scenario and every infraction."""
    reckless = record(40, 0.1, **{kind: ["50%"] for kind in KINDS})
    kinds, agents = [*ABILITIES_OF_KIND, AWKWARD], (AWKWARD, FOREIGN, "checkpoint_" * 8)
    drives = [[reckless], [100], [70]] * 15
    arms = [
        arm(f"{agent}/{engine}", drives[::step])
        for agent in agents
        for engine, step in (("ue4", 1), ("ue5", -1))
    ]
    routes = [RouteInfo(str(number), scenarios=(kind,)) for number, kind in enumerate(kinds)]
    return summarise(of_arms(*arms, routes=routes))


def compiled(folder, name):
    """The text of the PDF. Nothing may stick out of the page."""
    needs(shutil.which("pdflatex") and shutil.which("pdftotext"), "pdflatex with booktabs, and pdftotext")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", name]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0 and not re.search("Overfull|too large|Missing char", done.stdout), done.stdout
    done = subprocess.run(
        ["pdftotext", "-raw", f"{name}.pdf", "-"], cwd=folder, capture_output=True, text=True
    )
    assert not done.stderr
    return " ".join(done.stdout.split())


def test_a_crowded_study_compiles_within_its_pages_and_names_stay_text(tmp_path):
    write_paper(crowded(), tmp_path)
    text = compiled(tmp_path / "paper", "paper")
    assert r"%&#\input{x}" in text and "[U+6A21][U+578B]-\N{GREEK SMALL LETTER BETA}/ue4" in text
    assert all(kind in text for kind in ABILITIES_OF_KIND if "_" not in kind)
    labels = [node.text for node in ElementTree.parse(tmp_path / "paper/figure.svg").findall("{*}text")]
    assert {f"{AWKWARD}/ue4", f"{FOREIGN}/ue5"} <= set(labels)


def test_the_parts_fit_a_two_column_paper_in_another_folder(tmp_path):
    summary = summarise(TWO)
    write_paper(summary, tmp_path / "study")
    parts = "".join(rf"\input{{study/paper/{name}}}" for name in ("methods", "table", "figure"))
    preamble = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}"
    (tmp_path / "main.tex").write_text(rf"{preamble}\begin{{document}}{parts}\end{{document}}")
    text, found = compiled(tmp_path, "main").replace("\N{MINUS SIGN}", "-"), summary.difference
    assert f"-45.0[{found.low:.1f},{found.high:.1f}]" in text.replace(" ", "")
    assert "Figure 1: Driving Score on 11 routes" in text


def test_the_figure_puts_each_dot_at_its_value_on_the_axis_below_it():
    shapes = figure(summarise(TWO)).shapes
    ticks = {shape.text: shape.at[0] for shape in shapes if getattr(shape, "anchor", "") == "middle"}
    dots = [shape.centre[0] for shape in shapes if hasattr(shape, "centre")]
    minus_40, minus_60 = ticks["\N{MINUS SIGN}40"], ticks["\N{MINUS SIGN}60"]
    assert dots == pytest.approx(
        [ticks["80"], 1.25 * ticks["40"] - 0.25 * ticks["60"], 0.75 * minus_40 + 0.25 * minus_60]
    )


def test_every_caption_is_one_sentence_and_every_file_says_stand_in(tmp_path):
    summary = crowded()
    for table in paper_tables(summary):
        assert table.caption.endswith("from a CPU stand-in, not from CARLA.") and ". " not in table.caption
    write_paper(summary, tmp_path)
    for name in ("table.tex", "figure.tex", "figure.svg", "methods.tex", "methods.md", "metrics.csv"):
        assert re.search("stand-?in", (tmp_path / "paper" / name).read_text())
    assert (
        "each difference in ds has its test's 99.44% interval"
        in " ".join(metrics_table(summary).notes).lower()
    )


def test_real_scores_are_not_called_the_stand_ins_and_a_stall_limit_is_named():
    real = replace(TWO, arms=[replace(own, simulator="carla") for own in TWO.arms], stall_s=30)
    summary = summarise(real)
    for text in (metrics_table(summary).caption, figure(summary).title, methods(summary)):
        assert "stand-in" not in text and "stall limit" in text


def test_the_methods_give_versions_seeds_retries_missing_episodes_and_the_registrations_hash():
    registration = register(
        Design(), Assumptions(), StudyShape(), dict.fromkeys(map(str, range(12)), ""), 2, 0, 3
    )
    facts = {
        "server": "0.9.15",
        "client": "0.9.15",
        "tick_hz": 10.0,
        "evaluator": {"leaderboard": {"commit": "abc123" * 5}, "runner": {"commit": None, "source": "f00d"}},
    }
    first = replace(TWO.arms[0], simulator="carla", harness="leaderboard", facts=facts)
    study = replace(TWO, arms=[first, TWO.arms[1]], registration=registration)
    text = methods(summarise(with_retries(study, "ue4", [0], 5)))
    for words in (
        f"carla-orchestrator {orchestrator.__version__}",
        "ue4 ran on CARLA 0.9.15 (client 0.9.15, 10 Hz, leaderboard commit abc123abc123, runner source hash f00d)",
        "driven by the official leaderboard",
        "cover 11 routes, with seeds 0 and 1",
        "a retry of 4 episodes (2 of ue4, 2 of ue5). In 2 of those",
        "no score for 2 episodes (2 of ue5)",
        registration.sha256,
    ):
        assert words in text


SETTINGS = StudySettings(
    traffic="none",
    limits=Limits(max_ticks=900),
    dropped_scenarios=True,
    runtime="process",
    carla_orchestrator="0.0.9",
)


@pytest.mark.parametrize("compared", [False, True])
def test_conditions_unlike_the_rules_go_with_the_scores_of_a_study_and_of_compared_studies(compared):
    facts = SETTINGS.model_dump(mode="json") if compared else {}
    arms = [replace(own, harness="executor", facts=facts) for own in TWO.arms]
    summary = summarise(replace(TWO, arms=arms, settings=None if compared else SETTINGS, notes=["A note."]))
    captions = [figure(summary).title, *(table.caption for table in paper_tables(summary))]
    assert all(
        "at most 900 ticks" in text for text in (*captions, methods(summary), " ".join(cautions(summary)))
    )
    assert all("without their scenarios" in text for text in captions)
    assert all(
        words in methods(summary) for words in ("driven with 0.0.9", "no background traffic", "A note.")
    )


def test_the_split_of_a_gap_is_a_table_with_the_sham_controls_warning(tmp_path):
    _, summary, found = explained(four(90, 50, 80, 20), scores=[(90, 90, 40)] * 10)
    (tmp_path / "explain.json").write_text(json.dumps(found.as_json()))
    write_paper(summary, tmp_path)
    text = compiled(tmp_path / "paper", "paper").replace("\N{MINUS SIGN}", "-").replace(" ", "")
    assert re.search(r"agent:ue5-ue412-70\.0\[.*?\]-50\.0\[.*?\]-20\.0\[.*?\]-20\.0\[", text)
    assert "Themirroritselfisacause" in text


def test_one_route_is_not_said_to_have_intervals():
    summary = summarise(comparison([[100]], [[40]], routes=[RouteInfo("0", scenarios=("Accident",))]))
    of_tables = (text for table in paper_tables(summary) for text in (table.caption, *table.notes))
    text = " ".join([*of_tables, figure(summary).title, methods(summary)])
    assert "interval" not in text.replace("too few routes for intervals", "")


def test_the_figure_and_the_methods_say_when_a_difference_has_other_routes_than_its_arms():
    summary = summarise(of_arms(arm("a", [[90]] * 3), arm("b", [[50]] * 3), arm("c", [[10], [10], [None]])))
    assert [row.routes for row in (summary.arm_metrics[0], summary.difference_metrics[0])] == [2, 3]
    assert all("over those of its own arms" in text for text in (figure(summary).title, methods(summary)))


def test_a_file_that_may_lack_routes_is_not_called_complete(tmp_path):
    text = methods(orchestrator.compare(result_file(tmp_path / "a.json", [record(100), record(50)])).summary)
    assert "No episode is missing" not in text and "Every route that the files name" in text


def test_the_rate_can_be_recomputed_from_the_episodes_csv():
    study = comparison([[record(50, 0.6, collisions_vehicle=["hit"])], [100], [None]], [[100]] * 3)
    first = [row for row in episode_rows(study) if row.arm == "ue4"]
    rate = sum(row.collisions_vehicle for row in first[:2]) / sum(row.km_driven for row in first[:2])
    assert summarise(study).arm_metrics[0].per_km_by_kind["collisions_vehicle"].value == pytest.approx(rate)
    assert first[2].km_driven is None


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.data(), st.sampled_from(["a", "a b", "a/x a/y b/x b/y"]), st.integers(1, 3), st.booleans())
def test_the_paper_can_be_written_whatever_is_missing(tmp_path_factory, data, names, routes, imported):
    outcomes = st.sampled_from([None, None, 0, 100, record(50, 0.6, collisions_vehicle=["hit"])])
    drives = st.lists(st.lists(outcomes, min_size=2, max_size=2), min_size=routes, max_size=routes)
    arms = [
        arm(name, data.draw(drives), simulator="imported" if imported else "carla") for name in names.split()
    ]
    kinds = [
        RouteInfo(str(n), scenarios=(kind,))
        for n, kind in enumerate(["T_Junction", "Accident", "Other"][:routes])
    ]
    summary = summarise(
        of_arms(*(replace(own, has_seeds=not imported) for own in arms), routes=kinds, rules="bench2drive")
    )
    folder, terminal = tmp_path_factory.mktemp("out"), io.StringIO()
    write_paper(summary, folder)
    print_summary(summary, Console(file=terminal))
    json.dumps(summary.as_json(), allow_nan=False)
    assert (folder / "paper/figure.pdf").exists() == any(own.mean is not None for own in summary.arms)
    for text in (terminal.getvalue(), *(path.read_text() for path in folder.glob("paper/*.tex"))):
        assert not re.search(r"\b(nan|inf)\b|None ", text)


def test_compare_names_its_sources_and_leaves_no_table_of_earlier_results(tmp_path):
    def source(name, **more):
        return result_file(tmp_path / name, [{**record(route=route), **more} for route in "01"])

    orchestrator.compare(source("b2d.json", scenario_name="Accident_1"), out=tmp_path / "out")
    assert (tmp_path / "out/paper/abilities.tex").exists()
    orchestrator.compare(source("a.json"), source("b.json"), names=["Ours", "TF++"], out=tmp_path / "out")
    assert not (tmp_path / "out/paper/abilities.tex").exists()
    assert "TF++ $-$ Ours" in (tmp_path / "out/paper/table.tex").read_text()
    for names in (["one"], ["same", "same"], ["one", " "], "ab"):
        with pytest.raises(orchestrator.InputError, match="a name of its own"):
            orchestrator.compare(tmp_path / "a.json", tmp_path / "b.json", names=names)


def test_the_users_own_paper_is_never_overwritten(tmp_path):
    own = tmp_path / "paper/paper.tex"
    own.parent.mkdir()
    own.write_text("Two years of work")
    with pytest.raises(orchestrator.InputError, match=r"paper/paper\.tex .* would be lost"):
        orchestrator.compare(result_file(tmp_path / "a.json", [record()]), out=tmp_path)
    assert [path.read_text() for path in own.parent.iterdir()] == ["Two years of work"]
