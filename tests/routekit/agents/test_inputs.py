"""What the watch records of a process, with no server."""

import os
import py_compile
import subprocess
import sys
import textwrap
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from routekit.agents.inputs import hashes
from routekit.episode.inputs import REWRITTEN, AgentRecord, Inputs, changes, read_written
from routekit.files import file_hash
from tests.orchestrator.study.readers import write
from tests.support import ROOT

WATCHED = """\
import os, subprocess, sys
from pathlib import Path
from routekit.agents.inputs import hooks, system_calls
from routekit.episode.file import Agent, Setup
if {old_kernel}:
    system_calls.platform.release = lambda: "4.18.0"
Path("attempt").mkdir(exist_ok=True)
watch = hooks.InputWatch(Setup(Agent(__file__), None, "none", "", None), Path.cwd() / "attempt", Path.cwd())
watch.before_import()
{body}
watch.catch_up()
"""


def watched(folder, body, old_kernel=False):
    (folder / "agent.py").write_text(WATCHED.format(body=textwrap.dedent(body), old_kernel=old_kernel))
    env = {**os.environ, "PYTHONPATH": str(ROOT)}
    done = subprocess.run(
        [sys.executable, folder / "agent.py"], cwd=folder, env=env, stdout=subprocess.PIPE, text=True
    )
    return done, Inputs.read(folder / "attempt").values


@pytest.mark.parametrize("old_kernel", [False, True])
def test_the_source_that_is_hashed_is_what_runs_whatever_bytecode_lies_beside_it(tmp_path, old_kernel):
    source = tmp_path / "lazy.py"
    source.write_text("print('old')")
    py_compile.compile(source, invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    before = source.stat()
    source.write_text("print('new')")
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert subprocess.check_output([sys.executable, "-c", "import lazy"], cwd=tmp_path) == b"old\n"
    done, used = watched(tmp_path, "import lazy", old_kernel)
    assert done.stdout == "new\n" and used["file <agent>/lazy.py"] == file_hash(source)
    assert used["module lazy"] == "<agent>/lazy.py" and "folder <agent>" not in used


def test_a_package_counts_by_its_version_and_by_edits_to_its_files(tmp_path):
    site = tmp_path / "venv/site-packages"
    write(site, {"nets/__init__.py": "", "copied.py": ""})
    empty = "sha256=47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU,0"
    write(site, {"my_nets-1.2.dist-info/RECORD": f"nets/__init__.py,{empty}\n"})
    body = f"sys.path.append({str(site)!r}); import nets, copied"
    used = watched(tmp_path, body)[1]
    assert used["package my_nets"].startswith("1.2 ") and "file <packages>/copied.py" in used
    (site / "nets/__init__.py").touch()
    assert watched(tmp_path, body)[1]["package my_nets"] == used["package my_nets"]
    write(site, {"nets/__init__.py": "patched = True"})
    assert watched(tmp_path, body)[1]["package my_nets"] != used["package my_nets"]


def test_mapped_weights_that_someone_rewrites_in_place_are_not_what_was_hashed(tmp_path):
    write(tmp_path, {"w.bin": "v1"})
    body = """
    import mmap
    with open("w.bin", "rb") as file: weights = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
    watch.catch_up()
    print(flush=True), sys.stdin.readline()
    """
    (tmp_path / "agent.py").write_text(WATCHED.format(body=textwrap.dedent(body), old_kernel=False))
    pipes = {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "env": {**os.environ, "PYTHONPATH": str(ROOT)},
    }
    with subprocess.Popen([sys.executable, tmp_path / "agent.py"], cwd=tmp_path, **pipes) as agent:
        agent.stdout.readline()
        write(tmp_path, {"w.bin": "v2"})
        agent.communicate(b"\n")
    assert Inputs.read(tmp_path / "attempt").values["file <agent>/w.bin"] == REWRITTEN


def test_weights_opened_for_update_stay_an_input_until_the_agent_writes_to_them(tmp_path):
    write(tmp_path, {"w.h5": "v1", "cache.db": ""})
    used = watched(tmp_path, "open('w.h5', 'r+').read(); print(1, file=open('cache.db', 'r+'), flush=True)")[
        1
    ]
    written = read_written(tmp_path / "attempt/inputs")
    assert "file <agent>/w.h5" in used and "<agent>/w.h5" not in written and "<agent>/cache.db" in written


@pytest.mark.parametrize(
    ("ending", "status"), [("sys.exit(3)", 3), ("os.abort()", -6), ("os.kill(os.getpid(), 9)", -9)]
)
def test_the_process_ends_as_the_agent_did(tmp_path, ending, status):
    assert watched(tmp_path, ending)[0].returncode == status


def test_a_large_file_is_hashed_once_and_a_rewrite_that_keeps_size_and_time_is_seen(tmp_path, monkeypatch):
    weights, hashed = tmp_path / "w.bin", []
    monkeypatch.setattr(hashes, "file_hash", lambda path: hashed.append(path) or file_hash(path))

    def in_a_new_attempt():
        return hashes.Hashes(tmp_path / "cache").of(str(weights), hashes.Stamp.of(weights.stat()))

    weights.write_bytes(b"a" * hashes.LARGE_BYTES)
    first = weights.stat()
    in_a_new_attempt()
    assert not (tmp_path / "cache").exists(), "too young to be known by its times"
    monkeypatch.setattr(hashes, "SETTLED_S", 0)
    assert in_a_new_attempt() == in_a_new_attempt() and len(hashed) == 2
    time.sleep(0.02)
    weights.write_bytes(b"b" * hashes.LARGE_BYTES)
    os.utime(weights, ns=(first.st_atime_ns, first.st_mtime_ns))
    assert in_a_new_attempt() == file_hash(weights)


def test_packages_may_differ_between_engines_and_not_within_one():
    record = AgentRecord(engines={"ue4": Inputs({"package carla": "0.9.15", "variable SPEED": "'1'"})})
    now = Inputs({"package carla": "0.10.0", "variable SPEED": "'2'"})
    subjects = {
        name: [each.subject for each in record.changes(name, now, Inputs(), set())] for name in ("ue4", "ue5")
    }
    assert subjects == {"ue4": ["the package carla", "the variable SPEED"], "ue5": ["the variable SPEED"]}


FILES = st.dictionaries(st.sampled_from("abcd"), st.sampled_from("12"))


@given(FILES, FILES, st.sets(st.sampled_from("abcd")))
def test_records_disagree_on_just_the_files_that_both_read_and_the_agent_did_not_write(before, now, written):
    records = [Inputs({f"file {name}": value for name, value in files.items()}) for files in (before, now)]
    expected = {
        f"the file {name}" for name in before.keys() & now.keys() - written if before[name] != now[name]
    }
    assert {change.subject for change in changes(*records, written)} == expected
