"""A slot's boxes end all their jobs when the host hangs up."""

import pytest

from orchestrator.config import Config
from orchestrator.runtimes.description import describe
from orchestrator.runtimes.keeper import Keeper, listen
from orchestrator.runtimes.process import ProcessRuntime
from orchestrator.sides import resolve_sides
from tests.supervision.rig import Rig
from tests.support import wait_until


@pytest.mark.parametrize("jobs", [2, 4, 8])
def test_the_box_that_is_done_first_does_not_cut_the_others_tidying_short(tmp_path, jobs):
    rig, config = Rig(tmp_path), Config()
    pair = describe(config, resolve_sides(config)["ue4"], rig.study)
    keepers = server, client = [Keeper(rig.scratch / role, ()) for role in ("server", "client")]
    with ProcessRuntime("test").open(pair, rig.scratch) as boxes:
        wait_until(lambda: listen(keepers, 0) or (server.ready and client.ready))
        for _ in range(jobs):
            client.start("job", ["sleep", "600"])
        wait_until(lambda: len(rig.processes("sleep")) == jobs)
        for keeper in keepers:
            keeper.close()
        boxes.shell.wait()
        assert rig.processes("sleep") == []
