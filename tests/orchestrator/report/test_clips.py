"""Clips, moments and first frames, of a real study with an infraction, a flip and a dead camera."""

import io
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import yaml
from PIL import Image, ImageColor

from orchestrator.analysis.summary import summarise
from orchestrator.report import moments
from orchestrator.report.clip_frame import PROP, SCENARIO, View
from orchestrator.report.html import report_html
from orchestrator.report.playback import read_playback
from orchestrator.study.folder import StudyFolder
from orchestrator.study.results import read_comparison
from routekit.agents.hosting.recording import FILE_NAME, Recording, front_camera, record_frame
from routekit.episode.result import AttemptResult
from routekit.trace import Body, Mark, Pose, ScenarioSite, Switch, TraceWriter, read_trace
from tests.executor_ue5.drives import agent_file
from tests.orchestrator.report.browser import in_browser
from tests.support import orchestrator

# It follows the route and heeds nothing. In one episode it stops for good; in one its camera is dead.
AGENT = """
def sensors(self):
    mount = dict(type="sensor.camera.rgb", x=1, y=0, z=2, roll=0, pitch=0, width=96, height=48, fov=90)
    return [dict(mount, id="<b>back", yaw=180), dict(mount, id="front", yaw=0)]
def set_global_plan(self, gps, plan):
    self.points = np.array([[pose.location.x, pose.location.y] for pose, _ in plan])
    self.stops = not os.path.exists(os.environ["ONCE"])
    open(os.environ["ONCE"], "w")
    read = self.sensor_interface.get_data
    def get_data(frame):
        data = read(frame)
        data["<b>back"][1][:] *= not self.stops
        return data
    self.sensor_interface.get_data = get_data
def run_step(self, data, time_s):
    hero = Provider.get_hero_actor()
    pose, place = hero.get_transform(), hero.get_location()
    gaps = self.points - (place.x, place.y)
    dx, dy = gaps[min(np.hypot(*gaps.T).argmin() + 5, len(gaps) - 1)]
    turn = (np.arctan2(dy, dx) - np.radians(pose.rotation.yaw) + np.pi) % (2 * np.pi) - np.pi
    if self.stops and time_s > 4:
        return carla.VehicleControl(brake=1)
    return carla.VehicleControl(0.7 * float(hero.get_velocity().length() < 7), float(np.clip(turn, -1, 1)))
"""
PROVIDER = "from srunner.scenariomanager.carla_data_provider import CarlaDataProvider as Provider"
PLAY = """
page.querySelector('#moments').closest('details').open = true;
const scene = page.querySelector('.moments svg'), ego = scene.querySelector('.ego');
const place = () => { const m = ego.transform.animVal[0].matrix; return [m.e, m.f]; }, still = place();
scene.pauseAnimations(); scene.dispatchEvent(new MouseEvent('click'));
scene.setCurrentTime(scene.getCurrentTime() + 0.01);
await new Promise(done => setTimeout(done, 500));
return {still, start: place(), widths: [...page.querySelectorAll('.frames img')].map(image => image.naturalWidth)};
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seeing")
    config = {
        "agent": {"file": str(agent_file(folder, AGENT, PROVIDER)), "env": {"ONCE": str(folder / "once")}},
        **{"route_ids": ["0"], "seeds": 1, "reruns": 1, "slots": 1, "record": True, "traffic": "none"},
        "limits": {"blocked_s": 5},
    }
    (folder / "orchestrator.yaml").write_text(yaml.safe_dump(config))
    done = orchestrator("run", "--out", "étude", cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder / "étude"


def test_a_clip_shows_both_arms_and_their_cameras_with_no_client_installed(study):
    script = "import sys; sys.modules['carla'] = None; from orchestrator.cli import main; main()"
    command = [sys.executable, "-c", script, "clip", study, "--route", "0", "--at", "0"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Stopped for good" in done.stderr and "Stop sign" in done.stderr
    with Image.open(done.stdout.strip()) as clip:
        assert (clip.size, clip.n_frames) == ((968, 660), 41)
        clip.seek(20)
        pixels = np.array(clip.convert("RGB"), int)
    for x, colour in ((240, (0x0B, 0x66, 0xA3)), (728, (0xC2, 0x50, 0x0C))):
        assert np.abs(pixels[260, x] - colour).max() < 25  # the ego, at the centre of its view
        assert pixels[470, x, 2] > 150  # the sky


def test_a_clip_shows_the_arm_whose_trace_is_left(study, tmp_path):
    copy = shutil.copytree(study, tmp_path / "copy", ignore=shutil.ignore_patterns(FILE_NAME))
    next(copy.glob("episodes/ue4/route-0/seed-0/*/trace.gz")).write_bytes(b"damaged")
    done = orchestrator("clip", copy, "--route", "0", "--at", "0", "--out", tmp_path / "a b.webp")
    assert done.returncode == 0 and "ue4 cannot be shown" in done.stderr
    assert Image.open(tmp_path / "a b.webp").size == (480, 460)


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        (("--route", "7"), "its ids are 0"),
        (("--route", "0", "--seed", "3"), "choose from --seed 0, --seed 0 --rerun 1"),
        (("--route", "0", "--at", "nan"), "give a time from 0 to"),
        (("--route", "0", "--out", "clip.mp4"), "end the name in .webp"),
    ],
)
def test_a_clip_that_cannot_be_made_is_bad_input(study, options, remedy):
    done = orchestrator("clip", study, *options)
    assert done.returncode == 2 and remedy in done.stderr


def test_a_stuck_drives_moment_is_when_it_stopped_not_when_it_was_ended(study):
    playbacks = [read_playback(episode) for episode in read_comparison(StudyFolder(study)).episodes]
    (stuck,) = [moment for playback in playbacks for moment in playback.moments if moment.stuck]
    assert 4 < stuck.time_s < 6 and stuck.event.time_s == pytest.approx(stuck.time_s + 5, abs=0.2)


def test_arms_with_different_tick_rates_are_shown_at_the_same_times(study, tmp_path):
    comparison = read_comparison(StudyFolder(shutil.copytree(study, tmp_path / "copy")))
    episode = next(each for each in comparison.episodes if each.score.ending == "completed")
    fast = read_playback(episode)
    writer = TraceWriter(episode.folder, fast.trace.header._replace(tick_s=0.1))
    for tick in fast.ticks[1::2]:
        writer.tick(tick)
    writer.close(fast.trace.ending)
    replace(AttemptResult.read(episode.folder), ending=None).write(episode.folder)  # so it is scored again
    slow = read_playback(episode)
    assert len(slow.ticks) == len(fast.ticks) // 2
    for time_s in (0.1, 3.0, 7.7):
        assert slow.ticks[slow.tick_at(time_s)] == fast.ticks[fast.tick_at(time_s)]
        assert slow.ticks[slow.tick_at(time_s)].time_s == pytest.approx(time_s)
    scenes = moments.moments(comparison, summarise(comparison)).scenes
    assert len({scene.duration_s for scene in scenes if scene.moment.what == "Stop sign"}) == 1


@pytest.fixture(scope="module")
def scenario_study(study, tmp_path_factory):
    """The study, with a trace rewritten: a scenario among cones times out, and a second is not yielded to."""
    copy = shutil.copytree(study, tmp_path_factory.mktemp("scenarios") / "copy")
    comparison = read_comparison(StudyFolder(copy))
    episode = next(each for each in comparison.episodes if each.score.ending == "completed")
    trace = read_trace(episode.folder)
    ticks = list(trace.ticks())
    x, y, _ = ticks[40].location
    sites = [ScenarioSite(name, "Accident", (x, y + 10, 0.0)) for name in ("<b>works", "siren", "never")]
    cones = [
        Pose(Body(900 + n, "static.prop.constructioncone", (1.0, 0.5, 0.3)), x + 5, y + n, 0.0)
        for n in range(20)
    ]
    car = Pose(Body(899, "vehicle.mini.cooper", (2.0, 1.0, 1.0)), x - 20, y + 20, 0.0)
    writer = TraceWriter(episode.folder, trace.header._replace(scenarios=tuple(sites)))
    for tick in ticks:
        writer.tick(tick, [*cones, car])
    for tick, switch, on, scenario in (
        (20, Switch.RUNNING, True, 0),
        (40, Switch.TIMED_OUT, True, 0),
        (40, Switch.RUNNING, False, 0),
        (60, Switch.RUNNING, True, 1),
        (61, Switch.NOT_YIELDED, True, 1),
    ):
        writer.mark(Mark(ticks[tick].frame, switch, on, scenario))
    writer.close(trace.ending)
    # As from release 0.1, which stored no events: the trace is scored again.
    replace(AttemptResult.read(episode.folder), ending=None, events=[]).write(episode.folder)
    return comparison, episode


def test_a_time_out_and_a_failure_to_yield_are_moments_of_their_scenarios(scenario_study):
    playback = read_playback(scenario_study[1])
    found = {(moment.tick, moment.what, moment.scenarios) for moment in playback.moments}
    assert (40, "Scenario timeout", ("<b>works",)) in found
    assert (len(playback.ticks) - 1, "Not yielding to an emergency vehicle", ("siren",)) in found
    assert [len(playback.running(tick)) for tick in (19, 20, 40, 41, 60)] == [0, 1, 1, 0, 1]


def test_a_clip_draws_props_and_triggers_and_names_the_scenario_while_it_runs(scenario_study):
    view = View("", "blue", [], read_playback(scenario_study[1]), Recording(scenario_study[1].folder))

    def count(tick, colour, rows):
        return (
            (np.array(view.draw(view.playback.ticks[tick].time_s, False))[rows] == ImageColor.getrgb(colour))
            .all(axis=2)
            .sum()
        )

    road, name = slice(100, 380), slice(395, 425)
    assert count(40, PROP, road) > 500 and count(40, SCENARIO, road) > 20
    assert count(40, SCENARIO, name) > 500 and count(50, SCENARIO, name) == 0


def test_a_moment_shows_the_trigger_and_the_car_beyond_the_cones(scenario_study):
    comparison, _ = scenario_study
    page = report_html(comparison, summarise(comparison))
    (figure,) = [each for each in page.split("<figure") if "<b>Scenario timeout</b> at" in each]
    assert "during &lt;b&gt;works" in figure and 'class="trigger"' in figure
    assert (figure.count('class="prop"'), figure.count('class="other"')) == (moments.MAX_PROPS, 1)


def test_the_report_links_the_flip_and_the_infractions_to_their_moments(study):
    page = (study / "report.html").read_text()
    captions = dict(re.findall(r'<figure id="(moment-\d+)">.*?<figcaption><b>(.*?)</b>', page, re.DOTALL))
    flip = re.search(r'Stuck in some episodes but not all.*?href="#(.*?)"', page, re.DOTALL)[1]
    infraction = re.search(r'href="#([^"]*)">Stop sign at', page)[1]
    assert (captions[flip], captions[infraction]) == ("Stopped for good", "Stop sign")
    assert list(captions.values()).count("Stop sign") == 3


def test_a_report_with_no_room_for_every_moment_keeps_the_flip_and_says_so(study, monkeypatch):
    monkeypatch.setattr(moments, "MAX_SCENES", 1)
    comparison = read_comparison(StudyFolder(study))
    page = report_html(comparison, summarise(comparison))
    assert page.count('id="moment-') == 1 and "<b>Stopped for good</b>" in page
    assert "no room for all the moments of 3 episodes" in page


def test_the_report_shows_each_first_frame_and_flags_the_blank_one(study, tmp_path):
    page = (study / "report.html").read_text()
    assert page.count('<img src="data:image/webp') == 4
    assert page.count('class="faulty"') == 1 and "&lt;b&gt;back: blank" in page
    copy = shutil.copytree(study, tmp_path / "copy", ignore=shutil.ignore_patterns("first_frames"))
    comparison = read_comparison(StudyFolder(copy))
    assert "&lt;b&gt;back: blank" in report_html(comparison, summarise(comparison))


def test_in_a_browser_a_click_replays_the_moment(study, tmp_path):
    [seen] = in_browser(tmp_path, [(study / "report.html", 1100, 900)], PLAY)
    assert np.hypot(*np.subtract(seen["still"], seen["start"])) > 5
    assert seen["widths"] == [96] * 4


def test_the_route_has_both_arms_speed_with_links_to_the_infractions(study):
    page = (study / "report.html").read_text()
    [figure] = re.findall(r'<figure id="speed-1">.*?</figure>', page, re.DOTALL)
    assert re.findall(r'<path class="speed (\w+)"', figure) == ["baseline", "candidate"]
    assert '<a href="#speed-1">0</a>' in page and re.search(r'href="#moment-\d+">Stop sign<', figure)
    targets = re.findall(r' id="(.*?)"', page)
    assert len(set(targets)) == len(targets) and set(re.findall(r'href="#(.*?)"', page)) <= set(targets)


def test_the_front_camera_is_the_one_that_looks_ahead():
    mounts = {"bev": (0, -90, 0), "left": (-55, 0, 0), "beside": (0, 0, 0.5), "front": (360, 0, 0)}
    specs = [
        {"type": "sensor.camera.rgb", "id": name, "yaw": yaw, "pitch": pitch, "y": y}
        for name, (yaw, pitch, y) in mounts.items()
    ]
    assert (front_camera(specs), front_camera([])) == ("front", None)


def test_a_recording_that_was_cut_off_keeps_its_whole_frames(tmp_path):
    image = np.random.default_rng(0).integers(0, 256, (20, 30, 4), np.uint8)
    for tick in range(12):
        record_frame(image, tick, tmp_path)
    (tmp_path / FILE_NAME).write_bytes((tmp_path / FILE_NAME).read_bytes()[:-1])
    recording = Recording(tmp_path)
    assert (len(recording), recording.png_at(8)) == (2, None)
    np.testing.assert_array_equal(Image.open(io.BytesIO(recording.png_at(7))), image[:, :, 2::-1] // 8 * 8)
