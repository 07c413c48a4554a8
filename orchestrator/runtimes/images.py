"""Builds our images, and takes from the official ones what their clients need."""

import contextlib
import shutil
import tarfile
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from docker import DockerClient
from docker.errors import APIError, ImageNotFound, NotFound

from orchestrator import cache
from orchestrator.config.engines import EngineProfile, package_folder
from orchestrator.runtimes.docker import connect
from orchestrator.runtimes.slot_spec import STANDIN_IMAGE
from routekit import CLIENT_PACKAGES
from routekit.errors import InputError

DOCKERFILES = Path(__file__).parents[1] / "data" / "images"


@dataclass(frozen=True)
class Build:
    base: str
    python: str
    tag: str
    constraints: Path | None
    network: str | None


def build_client(profile: EngineProfile, build: Build) -> Iterator[str]:
    """Yields Docker's output."""
    docker = connect()
    requirements = [*profile.client_requirements, "networkx", "psutil", *_requirements("leaderboard")]
    with _context("client", requirements, build) as context:
        (context / "wheels").mkdir()
        if profile.client_wheels and docker.images.list(profile.image):
            _copy_out(docker, profile.image, profile.image_root / profile.client_wheels, context / "wheels")
        yield from _build(docker, context, profile.client_image, build)


def build_standin(build: Build) -> Iterator[str]:
    with _context("standin", _requirements(None), build) as context:
        for package in ("orchestrator", "carla_standin", *CLIENT_PACKAGES):
            skipped = shutil.ignore_patterns("__pycache__")
            shutil.copytree(package_folder(package), context / "code" / package, ignore=skipped)
        yield from _build(connect(), context, STANDIN_IMAGE, build)


def agents_from_image(image: str, folder: Path) -> Path:
    """A folder that holds the image's `agents` package, which no client wheel has."""
    docker = connect()
    try:
        target = cache.path("agents", docker.images.get(image).id)
    except ImageNotFound as error:
        raise InputError(f"Docker has no image {image}; get it with `docker pull {image}`") from error
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=target.parent))
        _copy_out(docker, image, folder / "agents", draft / "agents")
        try:
            draft.rename(target)
        except OSError:  # another study got there first
            shutil.rmtree(draft)
    return target


def _requirements(extra: str | None) -> list[str]:
    """This package's own requirements, or those of one extra."""
    lines = metadata.requires("carla-orchestrator") or []
    if extra is None:
        return [line for line in lines if "extra ==" not in line]
    return [line.partition(";")[0] for line in lines if f"extra == '{extra}'" in line]


@contextlib.contextmanager
def _context(name: str, requirements: list[str], build: Build) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        context = Path(folder)
        shutil.copy(DOCKERFILES / f"{name}.Dockerfile", context / "Dockerfile")
        (context / "requirements.txt").write_text("\n".join(requirements))
        constraints = build.constraints.read_bytes() if build.constraints else b""
        (context / "constraints.txt").write_bytes(constraints)
        yield context


def _build(docker: DockerClient, context: Path, image: str, build: Build) -> Iterator[str]:
    arguments = {"BASE": build.base, "PYTHON": build.python}
    tag = f"{image}:{build.tag}"
    try:
        for message in docker.api.build(
            str(context),
            tag,
            buildargs=arguments,
            network_mode=build.network,
            rm=True,
            forcerm=True,
            decode=True,
        ):
            if "error" in message:
                raise APIError(message["error"], explanation=message["error"])
            yield from filter(str.strip, message.get("stream", "").splitlines())
    except APIError as error:
        raise InputError(
            f"{tag} could not be built on {build.base}: {error.explanation}\n"
            "The base needs bash and pip, and a Python that the client has a wheel for (docs/reference/engines.md)."
        ) from error


def _copy_out(docker: DockerClient, image: str, source: Path, target: Path) -> None:
    """Copy the plain files under a folder of the image, without running it."""
    container = docker.containers.create(image, entrypoint=["true"], network_mode="none")
    try:
        with tempfile.TemporaryFile() as archive:
            archive.writelines(container.get_archive(str(source))[0])
            archive.seek(0)
            with tarfile.open(fileobj=archive) as tar, tempfile.TemporaryDirectory() as unpacked:
                tar.extractall(unpacked, filter="data")
                shutil.copytree(Path(unpacked, source.name), target, dirs_exist_ok=True)
    except NotFound as error:
        raise InputError(
            f"the image {image} has no {source}; set CARLA_ROOT to an unpacked release"
        ) from error
    finally:
        container.remove(force=True)
