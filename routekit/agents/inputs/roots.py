"""Names a path relative to a known folder, as in `<agent>/model.py`, and tells the agent's files from the system's."""

# ruff: noqa: PTH100, PTH110 (paths stay text, for speed and so that links are not followed)
from __future__ import annotations

import os
import re
import sys
from pathlib import Path

from routekit import CLIENT_PACKAGES
from routekit.episode.file import Setup
from routekit.episode.inputs import PACKAGES_ROOT, Inputs
from routekit.episode.secrets import SHORTEST, is_secret, own_secrets, pieces

_OURS = Path(__file__).parents[3]
HIDDEN = "[secret "
# These differ from node to node and from one container to the next, with the same agent.
_SYSTEM = (
    *("/proc", "/sys", "/dev", "/run", "/etc", "/var/run", "/var/cache", "/var/lib/sss", "/.singularity.d"),
    *("/bin", "/sbin", "/lib", "/lib64", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/libexec"),
    *("/usr/share", "/usr/include", "/.dockerenv"),
    *(f"/usr/local/{name}" for name in ("bin", "sbin", "lib", "nvidia", "cuda")),
)
_STORAGE = ("/dev/shm", "/run/shm", "/run/media")  # among the system's folders, but users keep weights there
_BETWEEN_PROCESSES = re.compile(r"/dev/shm/(sem\.|torch_\d|psm_|pym-|nccl-|cuda\.|__KMP_)")
_OF_AN_INTERPRETER = ("bin", "lib", "lib64", "etc", "ssl", "include", "conda-meta", "pyvenv.cfg")
_PACKAGES = re.compile(r".*/(?:site|dist)-packages(?=/|$)")
_NEVER_INPUTS = re.compile(
    r"/(\.git|\.gitconfig|git/config|__pycache__|carlaCache|\.nv|lib/python3[.\d]*(zip)?)(/|$)"
    r"|/(\.ssh/.*|\.netrc|\.pgpass|\.Xauthority|token|stored_tokens|credentials)$"  # rotated, and not to be hashed
    r"|/[a-z][a-z0-9+]*:/"  # a URL that was taken for a path
)


def tidy(path: str) -> str:
    """Normalise a path without resolving links, so that a link such as `latest.pth` keeps its name.

    Only the part before a `..` is resolved, as its meaning depends on links.
    """
    before, dots, after = path.rpartition("/../")
    return os.path.normpath(f"{os.path.realpath(before + dots)}/{after}" if dots else path)


class PathRoots:
    def __init__(self, setup: Setup, study: Path, workdir: Path, earlier: Inputs) -> None:
        """Paths in `earlier` keep the names that they have there."""
        self._folders = _named_folders(setup, workdir)
        ignored = [*_SYSTEM, study, *(_OURS / name for name in CLIENT_PACKAGES)]
        ignored += [
            Path(prefix, part) for prefix in (sys.prefix, sys.base_prefix) for part in _OF_AN_INTERPRETER
        ]
        ignored += filter(None, [os.environ.get("CARLA_CACHE_DIR")])
        self._labels: dict[str, str | None] = dict.fromkeys(_STORAGE, "")
        for label, folder in [*((None, str(path)) for path in ignored), *self._folders.items()]:
            for spelling in (folder, os.path.realpath(folder)):
                self._labels.setdefault(spelling, label)
        secrets = own_secrets()
        self._credential_files = {
            os.path.abspath(value)
            for name, value in secrets.items()
            if "/" in value and is_secret(name, value)
        }
        self._secret_names = {
            form: name
            for name, value in sorted(secrets.items())
            for piece in pieces([value])
            for form in (piece, os.path.normpath(piece))  # as pathlib and `tidy` leave it
            if len(form) >= SHORTEST
        }
        self._secrets = re.compile(
            "|".join(map(re.escape, sorted(self._secret_names, key=len)[::-1])) or "(?!)"
        )
        self._earlier_names = {}
        for item, path in earlier.paths.items():
            kind, _, name = item.partition(" ")
            if kind == "variable":
                name = earlier.values[item]
            if kind != "package" and HIDDEN not in name and not name.startswith(PACKAGES_ROOT):
                self._earlier_names[self.find(name, path)] = name

    def hide(self, text: str) -> str:
        """The text with each secret replaced by its variable's name, so that a new token does not change a path."""
        return self._secrets.sub(lambda match: f"{HIDDEN}{self._secret_names[match[0]]}]", text)

    def find(self, name: str, last_seen: str) -> str:
        """The path that a name stands for now: under its root if it exists there, else where it was last seen."""
        label, slash, rest = name.partition("/")
        path = self._folders.get(label, label) + slash + rest
        return path if path.startswith("/") and os.path.lexists(path) else last_seen

    def name(self, path: str) -> str | None:
        """The path's name, or None if it is not an input of the agent.

        Credentials, drivers' caches and the files of the system, the interpreter, git and this project are not.
        """
        root = path
        while root and root not in self._labels:
            root = root.rpartition("/")[0]
        packages = packages_folder(path)
        if packages and len(packages) > len(root):
            return PACKAGES_ROOT + self.hide(path[len(packages) :])
        label = self._labels.get(root, "")
        root = root if label else ""
        if label is None or _NEVER_INPUTS.search(path[len(root) :]):
            return None
        if path in self._credential_files or _BETWEEN_PROCESSES.match(path):
            return None
        return self._earlier_names.get(path) or label + self.hide(path[len(root) :])

    def is_own_code(self, file: str) -> bool:
        """Whether the source file is the agent's or a checkout's, and not an installed library's."""
        name = None if file.startswith("<") else self.name(tidy(os.path.abspath(file)))
        return name is not None and not name.startswith(PACKAGES_ROOT)


def packages_folder(path: str) -> str | None:
    match = _PACKAGES.match(path)
    return match[0] if match else None


def _named_folders(setup: Setup, workdir: Path) -> dict[str, str]:
    """The folder of each root, by its label. If two labels have the same folder, the first is used."""
    folders = {}
    source = Path(setup.agent.source).absolute()
    if source.is_file():
        folders["<agent>"] = str(source.parent)
    for number, part in enumerate(setup.agent.config.split("+"), 1):
        if part and os.path.exists(workdir / part):
            folders[f"<config {number}>"] = str(workdir / part)
    if setup.checkouts:
        folders.update({f"<{name}>": path for name, path in vars(setup.checkouts).items()})
    on_path = [path for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
    for number, path in enumerate((path for path in on_path if Path(path) != _OURS), 1):
        if not packages_folder(path):
            folders[f"<python_path {number}>"] = path
    folders["<workdir>"] = str(workdir)
    if source.is_file():
        folders["<above agent>"] = str(source.parent.parent)
    folders.update({f"<{name}>": os.environ[name] for name in ("HOME", "TMPDIR") if os.environ.get(name)})
    return {label: os.path.abspath(folder) for label, folder in folders.items()}
