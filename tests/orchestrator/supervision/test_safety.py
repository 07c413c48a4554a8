"""Secrets stay out of the study, and nothing listens where others could reach it."""

import zlib

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.config.secrets import MASK, Secrets, is_secret, with_secrets
from routekit.errors import InputError
from tests.orchestrator.node import Node
from tests.orchestrator.rig import Rig
from tests.support import PRIVATE_NETWORK, wait_until

SECRETS = {
    "LICENCE": "l1cence  with two spaces",
    "HF_TOKEN": "hf_0123456789abcdefghij",
    "API_KEY": "k3y-in-config",
}
ALL_OF_THEM = f"' '.join(os.environ[name] for name in {list(SECRETS)})"
AS_A_USER = ["unshare", "--map-user=1000", "--map-group=1000"]
# The one namespace that is still allowed is the user's own.
WITHOUT_NAMESPACES = [
    *(
        "unshare",
        "--map-root-user",
        "sh",
        "-c",
        'echo 1 >/proc/sys/user/max_user_namespaces && exec "$@"',
        "-",
    ),
    *AS_A_USER,
]
needs_namespaces = pytest.mark.skipif(not PRIVATE_NETWORK, reason="needs user namespaces")


def rig_with_secrets(folder, **settings):
    """One is declared, one only inherited, and one written in the config."""
    rig = Rig(folder, **settings)
    rig.config["agent"]["env"] |= {"LICENCE": None, "API_KEY": SECRETS["API_KEY"]}
    rig.env |= {name: SECRETS[name] for name in ("LICENCE", "HF_TOKEN")}
    return rig


def leaks(rig, output=""):
    texts = {"the output": output.encode()}
    for file in filter(lambda path: path.is_file(), [*rig.study.rglob("*"), *rig.scratch.rglob("*")]):
        content = file.read_bytes()  # zlib, since gzip refuses a trace that was cut short
        texts[str(file)] = (
            zlib.decompressobj(wbits=31).decompress(content) if file.suffix == ".gz" else content
        )
    return [name for name, text in texts.items() for value in SECRETS.values() if value[:7].encode() in text]


def test_secrets_that_the_agent_prints_or_raises_reach_no_file_even_of_a_killed_run(tmp_path):
    agent = [
        f"print({ALL_OF_THEM}); fail(RuntimeError('x' * 290 + {ALL_OF_THEM}))",
        f"fail(MemoryError({ALL_OF_THEM}))",
        f"fail(ValueError({ALL_OF_THEM})) finally:hold()",
    ]
    rig = rig_with_secrets(tmp_path, agent=agent, seeds=2)
    with rig.held() as run:
        run.kill()
        output = run.communicate()[0]
        wait_until(lambda: not rig.processes())
    assert leaks(rig, output) == []
    resumed = rig.run()
    assert resumed.returncode == 0
    assert leaks(rig, resumed.stdout + resumed.stderr) == []
    assert rig.results(1)[-1]["reason"].endswith("ValueError: [secret] [secret] [secret]")
    assert "[secret] [secret] [secret]" in (rig.attempts(0)[0] / "harness.log").read_text()


def test_a_secret_in_a_failed_import_is_masked(tmp_path):
    rig = rig_with_secrets(tmp_path)
    rig.agent_file.write_text(f"import os\nraise ValueError({ALL_OF_THEM})\n")
    run = rig.run()
    assert run.returncode == 2 and "[secret]" in run.stderr
    assert leaks(rig, run.stderr) == []


@pytest.mark.parametrize("name", ["LICENCE", "HF_TOKEN"])
def test_a_secret_in_the_agents_config_text_is_refused(tmp_path, name):
    rig = rig_with_secrets(tmp_path)
    run = rig.run("--agent-config", f"weights.pt+{SECRETS[name]}")
    assert run.returncode == 2 and f"the secret {name}" in run.stderr
    assert leaks(rig, run.stderr) == []


@pytest.mark.parametrize(
    ("name", "value", "hidden"),
    [
        *((name, "hunter2!", "hunter2!") for name in ("PGPASSWORD", "GITHUB_PAT", "DB_PASS", "MYSQL_PWD")),
        ("DB_URL", "postgres://me:hunter%402@db/x", "hunter%402"),
        ("DB_URL", "postgres://me:hunter%402@db/x", "hunter@2"),
    ],
)
def test_these_are_secrets(name, value, hidden):
    assert is_secret(name, value)
    assert Secrets({name: value}).mask(f"it is {hidden}.") == "it is [secret]."


@pytest.mark.parametrize(
    "variable",
    ["PWD=/a/folder", "PATH=/usr/bin", "MAX_TOKENS=4096", "SECOND_PASS=1", "HUB=https://hub:8080/a@main"],
)
def test_these_are_settings(variable):
    assert not is_secret(*variable.split("="))


def test_a_password_in_any_url_is_masked_and_refused_in_the_config_text():
    assert Secrets().mask("GET ftp://me:abc@host/x") == "GET ftp://me:[secret]@host/x"
    with pytest.raises(InputError, match="URL with a password"):
        Secrets().refuse_in_agent_config("https://me:abc@host/weights.pt")


def test_a_stored_mask_stands_for_the_callers_value_and_is_never_passed_on(monkeypatch):
    with pytest.raises(InputError, match="server_env: LICENCE_URL is a secret"):
        with_secrets({"LICENCE_URL": MASK}, "server_env")
    monkeypatch.setenv("LICENCE_URL", "the real one")
    assert with_secrets({"LICENCE_URL": MASK, "A": ""}, "") == {"LICENCE_URL": "the real one", "A": ""}
    assert Secrets({"LICENCE_URL": MASK}).mask("the real one") == MASK


def test_a_secret_in_server_env_reaches_the_server_and_no_file(tmp_path):
    node = Node(tmp_path, rendering=False)
    node.config["engines"]["ue4"]["server_env"] = {"LICENCE_TOKEN": SECRETS["LICENCE"]}
    (node.release_folder / "CarlaUE4.sh").write_text('echo "bad licence: $LICENCE_TOKEN"; exit 1')
    run = node.run()
    assert "bad licence: [secret]" in run.stderr
    assert leaks(node, run.stderr) == []


@given(st.lists(st.text("abc", min_size=6, max_size=9), min_size=1, max_size=3), st.text("xyz \n"))
def test_no_secret_survives_masking(values, filler):
    secrets = Secrets({f"TOKEN_{number}": value for number, value in enumerate(values)})
    masked = secrets.mask(filler.join(values) + filler)
    assert not any(value in masked for value in values)


@needs_namespaces
@pytest.mark.parametrize(("host", "on_the_host"), [(AS_A_USER, set()), (WITHOUT_NAMESPACES, {"127.0.0.1"})])
def test_an_ordinary_users_run_listens_on_nothing_beyond_loopback(tmp_path, host, on_the_host):
    rig = Rig(tmp_path, agent=["assert os.getuid() == 1000; hold()"], traffic="seeded")
    with rig.held(host) as run:
        sockets = [found for process in rig.processes() for found in process.net_connections()]
        assert {found.laddr.ip for found in sockets if found.status == psutil.CONN_LISTEN} == on_the_host
        rig.release()
        assert run.wait() == 0
    assert rig.outcomes() == ["scored"]
    rig.assert_nothing_is_left()


@needs_namespaces
def test_without_namespaces_a_real_server_needs_the_opt_in_to_host_ports(tmp_path):
    node = Node(tmp_path, rendering=False)
    with node.running(WITHOUT_NAMESPACES) as run:
        assert "host_ports: true" in run.communicate()[0]
    assert run.returncode == 2 and node.launches() == []
    node.config["host_ports"] = True
    with node.running(WITHOUT_NAMESPACES) as run:
        assert run.wait() == 0
