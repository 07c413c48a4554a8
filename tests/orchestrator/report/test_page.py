"""The report's first screen: the answer, its cause, and what would settle an open question."""

import html
import itertools
import json
import re
import shlex
from dataclasses import replace

import numpy as np
import pytest

from orchestrator.analysis.inference import like_these_routes
from orchestrator.analysis.settling import larger_studies
from orchestrator.analysis.sizing import register
from orchestrator.analysis.summary import summarise
from orchestrator.config.design import Assumptions, Design, StudyShape
from orchestrator.config.loading import load_config
from orchestrator.report.html import report_html
from orchestrator.report.next_step import next_steps
from tests.orchestrator.made_up import arm, comparison, of_arms
from tests.orchestrator.report.browser import in_browser
from tests.orchestrator.report.test_outputs import STUDIES, with_nasty_text
from tests.orchestrator.workflows.explain.test_findings import controls
from tests.orchestrator.workflows.explain.test_split import explained, four

WIDE, NARROW = (1440, 900), (390, 844)
MEASURE = """
const box = node => node.getBoundingClientRect(), root = page.documentElement, screen = page.defaultView.innerHeight;
const first = [...page.querySelectorAll('h1, .lead, .evidence, #cause, #next')];
const seen = {
  heading: page.querySelector('h1').textContent,
  cards: first.map(node => node.id).filter(Boolean),
  belowTheFold: first.filter(node => box(node).bottom > screen).map(node => node.id || node.className),
  screens: root.scrollHeight / screen,
  fetched: page.defaultView.performance.getEntriesByType('resource').length,
  scripts: page.scripts.length,
};
page.querySelectorAll('details').forEach(fold => fold.open = true);
const row = page.querySelector('.routes tbody tr'), plot = box(row.querySelector('svg'));
const runs = [...row.querySelectorAll('.baseline use')].map(box);
return {
  ...seen,
  overflow: root.scrollWidth - root.clientWidth,
  scores: runs.map(run => Math.round(100 * (run.left + run.width / 2 - plot.left) / plot.width)),
};
"""


def noisy(routes, seeds, mean, seed):
    return np.random.default_rng(seed).normal(mean, 12, (routes, seeds)).clip(1, 99).tolist()


def registered(study):
    agents, engines = (len({getattr(own, key) for own in study.arms}) for key in ("agent", "engine"))
    pool = {route.id: route.id for route in study.routes}
    seeds = len(study.arms[0].by_route["0"])
    registration = register(Design(), Assumptions(), StudyShape(agents, engines), pool, seeds, 0, 3)
    return replace(study, registration=registration)


def page_of(study, folder=None):
    return report_html(study, summarise(study), folder)


def text_of(page, id):
    """Up to the next card, the plot or the end of the section."""
    found = re.search(rf'id="{id}">(.*?)(<div id=|<figure|</section>)', page, re.DOTALL)
    return " ".join(html.unescape(re.sub("<.*?>", "", found[1])).split()) if found else ""


OPEN = registered(comparison(noisy(40, 2, 60, 0), noisy(40, 2, 63, 0)[::-1]))
GAP = registered(comparison([[100]] * 12, [[40]] * 12))
MEANS = {"simlingo/ue4": 70, "simlingo/ue5": 55, "transfuser/ue4": 74, "transfuser/ue5": 55}
LARGE = registered(of_arms(*(arm(name, noisy(220, 1, MEANS[name], seed)) for seed, name in enumerate(MEANS))))


def test_in_a_browser_the_answer_fits_the_first_screen_and_nothing_overflows(tmp_path):
    crossed, _, found = explained(four(90, 50, 80, 20))
    (tmp_path / "explain.json").write_text(json.dumps(found.as_json()))
    pages = {
        "nasty": (page_of(with_nasty_text()), ["cause"]),
        "one arm": (page_of(STUDIES["one engine"]), []),
        "open": (page_of(OPEN), ["next"]),
        "crossed": (page_of(crossed, tmp_path), ["cause"]),
        "large": (page_of(LARGE), ["cause", "next"]),
    }
    for name, (page, _) in pages.items():
        (tmp_path / f"{name}.html").write_text(page)
    cases = [(name, screen) for name in pages for screen in (WIDE, NARROW)]
    measured = in_browser(tmp_path, [(tmp_path / f"{name}.html", *screen) for name, screen in cases], MEASURE)
    for (name, screen), seen in zip(cases, measured, strict=True):
        expected = {"cards": pages[name][1], "belowTheFold": [], "overflow": 0, "fetched": 0, "scripts": 0}
        assert {key: seen[key] for key in expected} == expected, (name, screen)
        assert seen["screens"] < 7, (name, screen)
        if name == "nasty":
            plotted = (
                [100, 60, 100] if screen == WIDE else [None] * 3
            )  # a phone has room for the figures only
            assert (seen["heading"], seen["scores"]) == ("Different", plotted)


@pytest.mark.parametrize("study", [LARGE, OPEN, *STUDIES.values()])
def test_every_link_leads_to_one_place_and_the_contents_list_every_section(study):
    page = page_of(study)
    ids = re.findall(r' id="(.*?)"', page)
    assert len(set(ids)) == len(ids) and set(re.findall(r'href="#(.*?)"', page)) <= set(ids)
    listed = re.findall(r'href="#(.*?)"', page[page.index("<nav") : page.index("</nav>")])
    assert listed[1:] == re.findall(r'<details class="section".*?<section id="(.*?)"', page, re.DOTALL)


def test_of_many_routes_the_largest_differences_are_shown_and_none_is_dropped():
    page = page_of(comparison([[100]] * 220, [[100 - n / 4] for n in range(220)]))
    shown, folded = page[page.index('id="routes"') :].split("The other 208 routes")
    assert re.findall(r"Episodes of route (\d+)", shown) == [str(n) for n in range(219, 207, -1)]
    assert len(set(re.findall(r"Episodes of route (\d+)", folded))) == 208


def test_no_interval_is_wider_than_scores_can_differ(tmp_path):
    study, summary, found = explained(four([[100], [1]], [[50], [1]], [[50], [90]], [[1], [100]]))
    (tmp_path / "explain.json").write_text(json.dumps(found.as_json()))
    assert (summary.difference.high, summary.difference_metrics[0].driving_score.high) == (100, 100)
    intervals = re.findall(r"([-+]\d+\.\d)(?: to |, )([-+]\d+\.\d)\b", page_of(study, tmp_path))
    assert {high for _, high in intervals if float(high) >= 100} == {"+100.0", "+200.0"}  # an interaction's


def test_the_interval_of_a_gap_that_is_explained_names_its_claim(tmp_path):
    (tmp_path / "explain.json").write_text(controls("physics").model_dump_json())
    assert "for routes like these in general). Of what" in text_of(page_of(GAP, tmp_path), "explain")
    too_few_for_a_verdict = comparison([[100, 100]] * 4, [[20, 20]] * 4)
    assert "for exactly these routes). Of what" in text_of(
        page_of(too_few_for_a_verdict, tmp_path), "explain"
    )


def test_the_cause_is_the_best_that_is_known(tmp_path):
    unexplained = text_of(page_of(GAP), "cause")
    assert "-60.0 DS, is scored under “route not completed”" in unexplained
    assert "orchestrator explain . --cross" in unexplained
    (tmp_path / "explain.json").write_text(controls("physics").model_dump_json())
    assert "only physics can account for it" in text_of(page_of(GAP, tmp_path), "cause")
    assert "No gap between the engines is established" in text_of(page_of(OPEN, tmp_path), "cause")
    assert text_of(page_of(OPEN), "cause") == "" and text_of(page_of(GAP), "next") == ""
    agents = registered(of_arms(arm("a/ue4", [[100]] * 12), arm("b/ue4", [[40]] * 12)))
    assert "explain" not in text_of(page_of(agents), "cause")


def test_the_proposed_study_finds_the_margin_and_mostly_settles_the_question():
    summary = summarise(OPEN)
    study, same_routes = larger_studies(OPEN, summary)
    assert (summary.difference.verdict, study.target_ds, study.size.seeds) == ("inconclusive", 5, 1)
    assert (same_routes.size.routes, same_routes.estimand) == (40, "these") and same_routes.size.seeds > 2
    rng = np.random.default_rng(0)

    def verdicts(true_gap):
        draws = rng.normal(true_gap, 12 * 2**0.5, (300, study.size.routes))
        return [like_these_routes(deltas.tolist()).verdict(5) for deltas in draws]

    assert 0.7 < verdicts(5).count("different") / 300 < 0.93
    assert verdicts(0).count("equivalent") / 300 > 0.6


def test_a_study_that_could_find_the_margin_is_not_told_to_shrink():
    study = registered(comparison([[60]] * 200, [[60 + 2.7 + 22 * (-1) ** n] for n in range(200)]))
    summary = summarise(study)
    assert summary.difference.verdict == "inconclusive" and summary.difference.like.mde < 5
    assert larger_studies(study, summary)[0].size.routes > 2 * 200


def test_the_proposed_options_give_a_config_of_that_size_and_claim(tmp_path):
    study = replace(OPEN, registration=replace(OPEN.registration, stopping="sequential", target_ds=10))
    config = tmp_path / "study.yaml"
    config.write_text("design: {stopping: sequential, target_ds: 10}")
    summary = summarise(study)
    words = shlex.split(next_steps(study, summary).others[0].command)
    overrides = [value for flag, value in itertools.pairwise(words) if flag == "--set"]
    design = load_config(config, {"overrides": overrides}).design
    assert (design.estimand, design.stopping, design.target_ds) == ("these", "fixed", None)
    assert int(words[words.index("--seeds") + 1]) == larger_studies(study, summary)[1].size.seeds


def test_the_smaller_size_is_promised_only_for_the_largest_of_several_open_gaps():
    swings = [[50 + 45 * (-1) ** n + 5 * (n % 2 - 1)] for n in range(12)]
    study = registered(of_arms(arm("a/x", [[30]] * 12), arm("b/x", swings), arm("c/x", swings[::-1])))
    assert "If the largest open gap is truly the 17.5 DS" in next_steps(study, summarise(study)).first.text


def test_more_seeds_are_proposed_for_the_routes_that_were_driven_and_not_their_whole_pool():
    assert "--route " not in next_steps(OPEN, summarise(OPEN)).others[0].command
    pool = (*OPEN.registration.route_pool, "spare")
    study = replace(OPEN, registration=replace(OPEN.registration, route_pool=pool))
    words = shlex.split(next_steps(study, summarise(study), "my study").others[0].command)
    assert {value for flag, value in itertools.pairwise(words) if flag == "--route"} == set(pool) - {"spare"}
    assert words[2:4] == ["--config", "."] and words[-1].startswith("../my study-40x")


def test_episodes_that_are_still_to_come_or_missing_come_before_a_larger_study():
    unfinished = OPEN.with_episodes(lambda own: list(own.episodes[:-2]))
    assert next_steps(unfinished, summarise(unfinished)).first.command == "orchestrator run --out ."
    fragile = registered(comparison([[60]] * 14, [[40]] * 10 + [[None]] * 4))
    assert next_steps(fragile, summarise(fragile)).first.command.endswith("--retry-missing")
