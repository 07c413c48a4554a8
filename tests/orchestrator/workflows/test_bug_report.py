"""The file that `doctor` writes for a bug report."""

import json

from tests.support import orchestrator


def test_it_says_what_failed_and_holds_no_secret_and_no_home_path(tmp_path):
    home = tmp_path / "users" / "ada"
    home.mkdir(parents=True)
    (home / "agent.py").write_text(
        "import os\nraise OSError(os.environ['MINE'], os.environ['HF_TOKEN'], '/home/bob/model.pt')"
    )
    (home / "orchestrator.yaml").write_text("agent: {file: agent.py, env: {MINE: null}}\nengine: ue4")
    env = {"HOME": str(home), "MINE": "declared-value", "HF_TOKEN": "token-value"}
    run = orchestrator("doctor", cwd=home, env=env)
    [file] = home.glob("studies/doctor-*/doctor.json")
    assert run.returncode == 1 and str(file.relative_to(home)) in run.stderr
    [failed] = [check for check in json.loads(file.read_text())["checks"] if check["status"] == "failed"]
    assert "~/agent.py:2" in failed["detail"] and "~/model.pt" in failed["detail"]
    assert not [text for text in (*env.values(), "bob") if text in file.read_text()]
