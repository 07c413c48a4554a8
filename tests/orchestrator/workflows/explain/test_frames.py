"""From captured frames to the rendering gap. The tests with a model need the `kid` extra."""

from importlib.util import find_spec

import numpy as np
import pytest
from PIL import Image

from orchestrator.workflows.explain.rendering import RouteFrames, rendering_gap
from orchestrator.workflows.explain.tasks import ScoredAttempt
from routekit.episode.result import AttemptResult
from routekit.errors import InputError
from tests.support import needs_for_kid

MODEL = "timm/test_resnet.r160_in1k"


@pytest.fixture(scope="module")
def model_folder():
    """The suite has no network, so the model must have been downloaded before."""
    needs_for_kid(find_spec("timm"), "the kid extra")
    from huggingface_hub import snapshot_download

    try:
        return snapshot_download(MODEL, local_files_only=True)
    except FileNotFoundError:
        needs_for_kid(False, f"`hf download {MODEL}`")


def load(name):
    from orchestrator.workflows.explain.features import FeatureModel

    return FeatureModel(name)


def route(folder, number, tint=0, poses=10, blank=(), noise=0):
    """The candidate's frames are tinted and, at some poses, blank."""
    rng = np.random.default_rng(number)
    scenes = rng.integers(40, 140, (poses, 9, 16, 3)).repeat(4, axis=1).repeat(4, axis=2)
    captures = []
    for name, red in (("baseline", 0), ("candidate", tint), ("again", 0)):
        attempt = folder / f"{name}-{number}"
        (attempt / "frames").mkdir(parents=True)
        frames = []
        for pose, scene in enumerate(scenes):
            pixels = scene + np.array([red, 0, 0]) + rng.integers(-noise, noise + 1, scene.shape)
            Image.fromarray(pixels.astype(np.uint8)).save(attempt / f"frames/{pose}.png")
            fault = "blank" if name == "candidate" and pose in blank else None
            frames.append({"file": f"frames/{pose}.png", "fault": fault})
        captures.append(ScoredAttempt(attempt, AttemptResult("scored", facts={"frames": frames})))
    return RouteFrames(str(number), "left", captures)


@pytest.mark.parametrize(("tint", "differs"), [(0, False), (90, True)])
def test_a_renderers_own_noise_is_no_difference(tmp_path, tint, differs):
    found = rendering_gap([route(tmp_path, 0, tint, noise=8)], tmp_path, "no model")
    assert found.differs is differs and found.pixels.floor > 5


def test_blank_frames_are_left_out_and_too_few_give_no_kid(tmp_path):
    routes = [route(tmp_path, number, blank=[3]) for number in range(2)]
    found = rendering_gap(routes, tmp_path, "no model")
    assert (found.frames, found.blank_poses, found.kid) == (18, 2, None)
    assert "too few frames" in found.kid_reason and "there are 18" in found.kid_reason


def test_a_damaged_frame_is_named(tmp_path):
    frames = route(tmp_path, 0)
    frames.paths(2)[1].write_bytes(b"not a picture")
    with pytest.raises(InputError, match=r"2\.png is missing or damaged; delete .*candidate-0 "):
        rendering_gap([frames], tmp_path, "no model")


def test_a_tint_has_a_kid_above_the_floor_and_the_model_is_named(tmp_path, model_folder):
    routes = [route(tmp_path, number, tint=90, blank=[1], noise=2) for number in range(6)]
    kid = rendering_gap(routes, tmp_path, load(model_folder)).kid
    assert kid.low > 10 * abs(kid.floor) and kid.p < 0.05 and kid.frames == 54
    assert kid.model.name == model_folder
    assert rendering_gap(routes, tmp_path, load(model_folder)).kid == kid


def test_equal_frames_have_a_kid_of_zero(tmp_path, model_folder):
    kid = rendering_gap([route(tmp_path, n) for n in range(2)], tmp_path, load(model_folder)).kid
    assert (kid.value, kid.low, kid.high) == (0, 0, 0)


def test_a_model_is_the_same_by_name_as_from_its_folder(model_folder, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert load(MODEL).info.sha256 == load(model_folder).info.sha256


def test_a_folder_without_a_model_is_bad_input(tmp_path, model_folder):
    with pytest.raises(InputError, match=r"cannot be loaded.*model\.safetensors"):
        load(str(tmp_path))
