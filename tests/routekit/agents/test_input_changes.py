"""Which changes between two attempts are refused and which are not: the real watcher, in a bare process."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from routekit.episode import inputs
from routekit.episode.inputs import AgentRecord, Inputs
from routekit.episode.secrets import is_secret, mask, pieces
from tests.orchestrator.study.readers import write
from tests.support import ROOT

AGENT = """\
import glob, os, shutil, subprocess, sys, tempfile
from pathlib import Path
from routekit.agents.inputs.hooks import InputWatch
from routekit.episode.file import Agent, Setup
watch = InputWatch(Setup(Agent(__file__), None, "none", "", None), Path(sys.argv[1]), Path.cwd())
sys.path.append(os.path.abspath("../site-packages"))
watch.before_import()
import body
watch.catch_up()
"""
IMPORTS = "import glob, os, shutil, subprocess, sys, tempfile\nfrom pathlib import Path\n"
OPTIONAL_IMPORT = "try: import {}\nexcept ImportError: pass"


class Study:
    def __init__(self, root, body, name="study"):
        self.folder, self.agent, self.record = root / name, root / "team", AgentRecord()
        write(self.agent, {"agent.py": AGENT, "body.py": IMPORTS + textwrap.dedent(body)})
        self.record.source = str(self.agent / "agent.py")
        for part in ("running", "inputs"):
            (self.folder / part).mkdir(parents=True)

    def attempt(self, engine="ue5", **variables):
        """What it is refused for. If nothing, it joins the record."""
        folder = Path(tempfile.mkdtemp(dir=self.folder / "running"))
        env = {**os.environ, "PYTHONPATH": str(ROOT), **variables}
        command = [sys.executable, self.agent / "agent.py", folder]
        subprocess.run(command, cwd=self.agent, env=env, check=True, timeout=60)
        used, written = Inputs.read(folder), inputs.read_written(self.folder / "inputs")
        found = self.record.changes(engine, used, inputs.read_probe(folder), written, finished=True)
        if not found:
            self.record.engines.setdefault(engine, Inputs()).update(used)
            self.record.write(self.folder / "inputs/record.json")
        return sorted(each.subject.replace(f"{self.agent}/", "") for each in found)


def test_a_thread_that_opens_a_file_with_the_gil_held_does_not_stall_another_threads_request(tmp_path):
    body = """
    import ctypes, socket, threading
    holding_the_gil, send = ctypes.PyDLL(None), socket.socket.sendall
    def send_late(line, data):
        opener = threading.Thread(target=holding_the_gil.open, args=(b"font.ttf", 0))
        send(line, data[:1]), opener.start(), opener.join(), send(line, data[1:])
    socket.socket.sendall = send_late
    for _ in range(20): os.listdir(".")
    """
    assert Study(tmp_path, body).attempt() == []


def test_no_secret_that_is_used_as_a_path_or_a_name_is_stored_and_a_new_one_blocks_nothing(tmp_path):
    body = """
    for name in ("CKPT_URL", "MODEL_URL", "MY_API_KEY"):
        os.path.exists(os.environ[name]), Path(os.environ[name]).is_file(), glob.glob(os.environ[name] + "/*")
    token = os.environ["HF_TOKEN"]
    os.getenv(token), Path(f"log-{token}").write_text(""), open(f"log-{token}"), os.listdir(".")
    os.remove(f"log-{token}"), open(os.environ["GOOGLE_CREDENTIALS"])
    """
    study = Study(tmp_path, body)
    for text in ("FAKEold", "FAKEnew"):
        write(tmp_path, {"account.json": text})
        secrets = {
            "CKPT_URL": f"https://me:{text}@models.example/w.pth",
            "MODEL_URL": "https://models.example/w?token=FAKEsame",
            "MY_API_KEY": f"a1//{text}/",
            "HF_TOKEN": f"hf_{text}",
            "GOOGLE_CREDENTIALS": str(tmp_path / "account.json"),
        }
        assert study.attempt(**secrets) == []
    assert not [file for file in study.folder.rglob("*") if file.is_file() and "FAKE" in file.read_text()]


def test_weights_whose_path_holds_a_secret_still_count(tmp_path):
    study = Study(tmp_path, "open(os.environ['CKPT']), open(os.environ['EMA'])")
    paths = {"CKPT": str(tmp_path / "ckpt/a.pth"), "EMA": str(tmp_path / "ckpt/b.pth")}
    write(tmp_path, {"ckpt/a.pth": "1", "ckpt/b.pth": "2"})
    assert study.attempt(AGENT_SECRET_NAMES="CKPT EMA", **paths) == []
    write(tmp_path, {"ckpt/a.pth": "3"})
    assert study.attempt(AGENT_SECRET_NAMES="CKPT EMA", **paths) == ["the file [secret CKPT]"]


@given(st.text("ab\\'\"\té", min_size=6), st.sampled_from(["", "'", '"']))
def test_a_secret_is_masked_as_python_and_json_print_it(secret, beside):
    text = f"{beside} <{secret}>"
    for printed in (repr({"pw": text}), repr(text.encode()), json.dumps(text)):
        assert "<[secret]>" in mask(printed, pieces([secret]))


@pytest.mark.parametrize(
    ("variable", "secret"),
    [
        *(
            (each, False)
            for each in ("STATE_KEY=teacher", "PRUNE_KEY=good", "USE_TOKEN=never", "NET_KEY=model.ema")
        ),
        *((each, False) for each in ("PAD_TOKEN=<|endoftext|>", "TOKEN_DROP=0.25")),
        *(
            (each, True)
            for each in ("STATE_KEY=9f86d081884c7d65", "USE_TOKEN=hf_QkXzPwLmAb", "JWT_KEY=changeme")
        ),
        *((each, True) for each in ("API_KEY=abc", "DB_PASSWORD=start", "HF_TOKEN=hf_qkxzpwlmab")),
    ],
)
def test_a_key_or_token_that_is_plainly_a_setting_is_no_secret(variable, secret):
    assert is_secret(*variable.split("=")) == secret


def test_what_comes_or_goes_where_the_agent_or_its_library_looked_is_a_change(tmp_path):
    body = """
    import hub
    os.path.exists("lora"), os.path.isdir("heads"), Path("flag").exists(), list(Path("extra").glob("*.pth"))
    hub.has("ck/model.safetensors"), hub.has(".cache/version"), hub.has("/opt/absent")
    """
    study = Study(tmp_path, body)
    write(tmp_path, {"site-packages/hub.py": "import os\ndef has(path): return os.path.isfile(path)"})
    write(study.agent, {"flag": "", "ck/pytorch_model.bin": ""})
    assert study.attempt() == study.attempt() == []
    new = ["lora/w", "heads/w", "extra/w.pth", "ck/model.safetensors", ".cache/version"]
    write(study.agent, dict.fromkeys(new, ""))
    (study.agent / "flag").unlink()
    assert {each.split()[-1] for each in study.attempt()} == {
        "ck/model.safetensors",
        "extra",
        "flag",
        "heads",
        "lora",
    }


@pytest.mark.parametrize(
    ("module", "file", "on_another_engine"),
    [
        ("overrides", "team/overrides.py", ["the module overrides"]),
        ("overrides.local", "team/overrides/local.py", ["the module overrides"]),
        ("overrides", "site-packages/overrides.py", []),
    ],
)
def test_an_import_that_starts_to_succeed_is_a_change(tmp_path, module, file, on_another_engine):
    study = Study(tmp_path, OPTIONAL_IMPORT.format(module))
    assert study.attempt() == []
    write(tmp_path, {file: ""})
    assert study.attempt() == ["the module overrides"]
    assert study.attempt("ue4") == on_another_engine


def test_a_module_that_the_agent_makes_when_it_is_missing_is_no_change(tmp_path):
    body = """
    try: import generated
    except ImportError:
        Path("generated.py").write_text(""), __import__("importlib").invalidate_caches()
        import generated
    """
    study = Study(tmp_path, body)
    assert study.attempt() == study.attempt() == []


def test_each_engine_may_load_the_extension_that_was_built_for_its_python():
    def using(tag):
        return Inputs({"module fast": f"<agent>/fast.cpython-{tag}-x86_64-linux-gnu.so"})

    record = AgentRecord(engines={"ue4": using(310)})
    assert not record.changes("ue5", using(311), Inputs(), set())
    assert record.changes("ue4", using(311), Inputs(), set())


def test_variables_that_are_read_from_a_copy_or_by_a_child_count_and_no_others(tmp_path):
    body = """
    env = os.environ.copy()
    env.get("V_COPY"), dict(os.environ)["V_DICT"], "V_NEW" in env, os.getenv("STATE_KEY")
    env["V_SET"] = "for a child"
    {name: value for name, value in os.environ.items() if name.startswith("NET_")}
    """
    children = """
    subprocess.run([sys.executable, "-S", "-c", "import os; os.getenv('V_" + "INLINE')"])
    subprocess.run([sys.executable, "-S", "child.py"]), os.system("true $V_" + "SHELL")
    if False: os.getenv("V_SET")
    """
    names = ["STATE_KEY", "V_COPY", "V_DICT", "V_INLINE", "V_SCRIPT", "V_SHELL", "V_SET", "V_OTHER"]
    write(tmp_path, {"team/child.py": "import os; os.environ['V_SCRIPT']"})
    for name, text, expected in (
        ("copies", body, ["NET_*", "STATE_KEY", "V_COPY", "V_DICT", "V_NEW"]),
        ("children", children, ["V_INLINE", "V_SCRIPT", "V_SHELL"]),
    ):
        study = Study(tmp_path, text, name)
        assert study.attempt(**dict.fromkeys(names, "good")) == []
        refused = study.attempt(**dict.fromkeys([*names, "V_NEW", "NET_DEPTH"], "bad"))
        assert refused == [f"the variable {each}" for each in expected]


def test_folders_that_the_agent_makes_block_nothing_and_may_be_cleared_away(tmp_path):
    body = """
    os.makedirs(os.environ["LOG_DIR"], exist_ok=True)
    if not os.path.exists("out"): os.mkdir("out")
    Path("out/log").write_text("")
    """
    study, logs = Study(tmp_path, body), str(tmp_path / "team/logs")
    (study.agent / "out").mkdir()
    assert study.attempt(LOG_DIR=logs) == study.attempt(LOG_DIR=logs) == []
    shutil.rmtree(study.agent / "out")
    assert study.attempt(LOG_DIR=logs) == []


@pytest.mark.parametrize(
    "fetch",
    [
        "os.mkdir('net'), Path('net/w.bin').write_text('good')",
        "part = tempfile.mkdtemp(dir='.'); Path(part, 'w.bin').write_text('good'); os.rename(part, 'net')",
    ],
)
def test_a_cache_is_the_agents_own_until_someone_else_replaces_it(tmp_path, fetch):
    study = Study(tmp_path, f"if not os.path.exists('net/w.bin'): {fetch}\nopen('net/w.bin')")
    assert study.attempt() == []
    write(study.agent, {"net/w.bin": "bad"})
    assert study.attempt() == ["the file net/w.bin"]
    write(study.agent, {"net/w.bin": "good"})
    assert study.attempt() == []
    shutil.rmtree(study.agent / "net")
    assert study.attempt() == study.attempt() == []


def test_slots_that_write_and_read_one_file_at_once_block_nothing(tmp_path):
    body = """
    import time
    Path("status").write_text(str(os.getpid())), os.mkfifo(f"../ready-{os.getpid()}")
    while subprocess.getoutput("ls .. | grep -c ready") != "2": time.sleep(0.01)
    Path("status").read_text()
    """
    study = Study(tmp_path, body)
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(study.attempt, ["ue4", "ue5"])) == [[], []]
    used = [Inputs.read(attempt).values for attempt in (study.folder / "running").iterdir()]
    assert sum(item.startswith(inputs.CACHE) for values in used for item in values) == 1, "the last writer's"


def test_another_study_of_the_agent_does_not_block_this_one(tmp_path):
    body = """
    os.makedirs("viz/run_%d" % len(os.listdir("viz")))
    count = Path("count")
    count.write_text(str(int(count.read_text()) + 1) if count.exists() else "1"), count.read_text()
    """
    first, second = Study(tmp_path, body), Study(tmp_path, body, "second")
    (first.agent / "viz").mkdir()
    assert first.attempt() == second.attempt() == first.attempt() == []
    write(first.agent, {"viz/enable": ""})
    assert first.attempt() == ["the folder viz"]


def test_a_checkpoint_that_is_named_like_the_agents_output_is_still_a_change(tmp_path):
    study = Study(tmp_path, "open(min(glob.glob('ck/*.pth'))), Path('ck/model_9.pth').write_text('')")
    write(study.agent, {"ck/model_2.pth": ""})
    assert study.attempt() == []
    write(study.agent, {"ck/model_1.pth": ""})
    assert study.attempt() == ["the folder ck"]


def test_weights_in_shared_memory_count(tmp_path):
    with tempfile.NamedTemporaryFile("w", dir="/dev/shm") as weights:
        study = Study(tmp_path, f"open({weights.name!r})\nimport multiprocessing; multiprocessing.Lock()")
        assert study.attempt() == []
        print("new", file=weights, flush=True)
        assert study.attempt() == [f"the file {weights.name}"]
    assert not inputs.read_written(study.folder / "inputs")
