"""What is known of the client library without a server."""

import subprocess
import sys
import zipfile

import pytest

from routekit.routes.route_xml import DEFAULT_WEATHER
from routekit.world.client import WEATHER_FIELDS
from tests.support import ROOT, client_python

LIBRARY = "class World:\n    is_weather_enabled = None\n"


def output(script, python=sys.executable, first=""):
    script = f"import sys; sys.path.insert(0, {str(first)!r})\nfrom routekit.world.client import *\n{script}"
    return subprocess.check_output([python, "-c", script], cwd=ROOT, text=True).strip()


@pytest.mark.parametrize("version", ["0.9.15", "0.10.0"])
def test_a_real_client_tells_its_version_without_being_started(version):
    assert output("del carla.Client; print(client_version())", client_python(version)) == version


@pytest.mark.parametrize(
    ("packaged_as", "release"),
    [("0.9.16", "0.9.16"), ("1.0", "1.0"), ("1.0.0", "1.0"), ("1.2.1+site", "1.2.1"), ("ada75f92", "0.10.0")],
)
def test_the_version_is_that_of_the_package_that_holds_the_library(tmp_path, packaged_as, release):
    (tmp_path / "carla.py").write_text(LIBRARY)
    for name, version, file in [
        ("carla", "0.9.12", "carla/__init__.py"),
        ("carla_next", packaged_as, "carla.py"),
    ]:
        info = tmp_path / f"{name}-{version}.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n")
        (info / "RECORD").write_text(f"{file},,\n")
    assert output("print(client_version())", first=tmp_path) == release


def test_an_egg_on_the_path_tells_its_version(tmp_path):
    egg = tmp_path / "carla-0.9.14-py3.7-linux-x86_64.egg"
    with zipfile.ZipFile(egg, "w") as archive:
        archive.writestr("carla/__init__.py", LIBRARY)
    assert output("print(client_version())", first=egg) == "0.9.14"


def test_only_the_agent_sees_a_layered_town_without_its_suffix(tmp_path):
    (tmp_path / "srunner").mkdir()
    (tmp_path / "srunner/__init__.py").write_text("def name_of(town): return town.name")
    script = (
        "import srunner; hide_layered_map_suffix(); hide_layered_map_suffix()\n"
        "town = carla.Map('Gridley_Opt', open('carla_standin/data/Gridley.xodr').read())\n"
        "print(town.name, srunner.name_of(town))"
    )
    assert output(script, first=tmp_path) == "Gridley Gridley_Opt"


def test_the_evaluator_blends_every_weather_field_but_dust():
    assert set(DEFAULT_WEATHER) - set(WEATHER_FIELDS) == {"dust_storm"}
