"""Whether an agent gets SAVE_PATH."""

import pytest

from tests.executor_ue5.drives import agent_file
from tests.forks import fork
from tests.orchestrator.config.agent_arms import arm_of

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")

ASKS = "FOLDER = os.environ.get('SAVE_PATH', None); SAVES = FOLDER is not None"


@pytest.mark.parametrize(
    ("head", "script", "is_set"),
    [
        (ASKS, None, False),
        ("COLLECTS = os.getenv('SAVE_PATH') is not None", None, False),
        ("COLLECTS = 'SAVE_PATH' in os.environ", None, False),
        (ASKS, "run_evaluation.sh", True),
        (ASKS, "data_collection.sh", False),
        ("FOLDER = os.environ.get('SAVE_PATH')", None, True),
        ("FOLDER = os.environ.get('SAVE_PATH', 'eval'); FOLDER is None", None, True),
        ("FOLDER = pathlib.Path(os.environ.get('SAVE_PATH'))", None, True),
        ("FOLDER = os.environ.get('SAVE_PATH') + 'eval'", None, True),
        ("FOLDER = os.environ['SAVE_PATH']", None, True),
    ],
)
def test_save_path_is_unset_for_an_agent_that_asks_for_it_and_whose_evaluator_has_none(
    tmp_path, head, script, is_set
):
    evaluator = fork(tmp_path)
    if script:
        (evaluator / script).write_text("export SAVE_PATH=data/eval\n")
    variables = arm_of(agent_file(tmp_path, "", head)).setup.agent.interface.variables
    assert (variables["SAVE_PATH"] is not None) == is_set


def test_a_base_class_beside_the_agent_may_be_what_asks_for_save_path(tmp_path):
    fork(tmp_path)
    (tmp_path / "team_code").mkdir()
    (tmp_path / "team_code/expert.py").write_text(ASKS)
    (file := tmp_path / "team_code/mine.py").write_text("from team_code.expert import Expert")
    assert not arm_of(file).profile["save_path"]
    file.write_text("from team_code.expert import Expert; log = os.environ['SAVE_PATH']")
    assert arm_of(file).profile["save_path"]
