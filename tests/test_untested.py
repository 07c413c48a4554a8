"""The suite and `.ci/run` never pass over a test in silence."""

import runpy
import shutil
import subprocess
import sys

import pytest

from tests import support

NO_SERVER = "Nothing ran on a real CARLA server or on a GPU."
EXAMPLE_TESTS = """
import os, pytest

@pytest.mark.parametrize("n", range(2))
def test_with_checkout(n): pytest.skip("needs a checkout")
def test_with_data(): pytest.skip("needs data")
def test_with_torch(): os.environ.get("HAS_TORCH") or pytest.skip("needs PyTorch")
def test_that_fails(): assert False
@pytest.mark.xfail(reason="a known bug")
def test_that_is_expected_to_fail(): assert False
"""


@pytest.mark.parametrize(("is_set", "outcome"), [(True, pytest.fail), (False, pytest.skip)])
def test_a_missing_checkout_fails_only_where_the_variable_is_set(monkeypatch, tmp_path, is_set, outcome):
    monkeypatch.setenv("TEST_CHECKOUTS", str(tmp_path))
    if not is_set:
        monkeypatch.delenv("TEST_CHECKOUTS")
    with pytest.raises((pytest.fail.Exception, pytest.skip.Exception), match="no-such-checkout") as raised:
        support.checkout("no-such-checkout/tools")
    assert raised.type is outcome.Exception


def test_a_checkout_is_found_where_the_variable_says(monkeypatch, tmp_path):
    (tmp_path / "leaderboard").mkdir()
    monkeypatch.setenv("TEST_CHECKOUTS", str(tmp_path))
    assert support.checkout("leaderboard") == tmp_path / "leaderboard"


def test_skips_are_counted_by_reason_unless_another_run_covered_them(tmp_path, capsys):
    (tmp_path / "test_example.py").write_text(EXAMPLE_TESTS)
    for report, variables in (("kid.xml", {"HAS_TORCH": "1"}), ("suite.xml", {})):
        command = [sys.executable, "-m", "pytest", "--junitxml", report]
        variables["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        assert subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True).returncode == 1
    runpy.run_path(str(support.ROOT / ".ci/untested.py"))["main"](tmp_path)
    *_, heading, first, second, last = capsys.readouterr().out.splitlines()
    assert heading == "Skipped tests, counted by reason:"
    assert (first, second) == ("    2  needs a checkout", "    1  needs data")
    assert last.startswith(NO_SERVER)


def test_a_ci_run_that_fails_says_so_and_ignores_the_reports_of_an_earlier_run(tmp_path):
    (tmp_path / ".ci/cache/reports").mkdir(parents=True)
    (tmp_path / ".ci/cache/reports/suite.xml").write_text("<testsuites/>")
    for name in ("run", "untested.py"):
        shutil.copy(support.ROOT / ".ci" / name, tmp_path / ".ci")
    programs = tmp_path / "bin"  # without apt-get, so that the first step fails and nothing is installed
    programs.mkdir()
    (programs / "python3").symlink_to(sys.executable)
    for name in ("dirname", "rm"):
        (programs / name).symlink_to(shutil.which(name))
    command = [shutil.which("bash"), tmp_path / ".ci/run"]
    run = subprocess.run(command, env={"PATH": str(programs)}, capture_output=True, text=True)
    assert run.returncode == 127
    assert "The run stopped before the test suite had finished" in run.stdout
    assert run.stdout.splitlines()[-1].startswith(NO_SERVER)
