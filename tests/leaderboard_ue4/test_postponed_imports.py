import importlib
import sys

import pytest

from leaderboard_ue4.postponed_imports import postponed_imports


@pytest.fixture
def heavy(tmp_path, monkeypatch):
    """A package, and the file that it makes when it is imported."""
    (tmp_path / "heavy").mkdir()
    (tmp_path / "heavy/__init__.py").write_text("open(__file__ + '.ran', 'w').close()\nANSWER = 42\n")
    (tmp_path / "heavy/part.py").write_text("ANSWER = 43\n")
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path / "heavy/__init__.py.ran"
    for name in ("heavy", "heavy.part"):
        sys.modules.pop(name, None)


def test_a_package_loads_at_its_first_use(heavy):
    with postponed_imports("heavy"):
        module = importlib.import_module("heavy")
    assert not heavy.exists() and "heavy" not in sys.modules
    assert module.ANSWER == 42 and heavy.exists()


def test_code_that_needs_it_meanwhile_gets_the_real_one(heavy):
    with postponed_imports("heavy"):
        assert importlib.import_module("heavy.part").ANSWER == 43
    assert vars(sys.modules["heavy"])["ANSWER"] == 42


def test_a_package_that_is_not_installed_stays_missing():
    with postponed_imports("not_installed"), pytest.raises(ModuleNotFoundError):
        importlib.import_module("not_installed")
