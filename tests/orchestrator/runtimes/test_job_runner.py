"""A slot's containers end all their jobs when the host hangs up."""

import pytest

from orchestrator.config.resolving import resolve_arms
from orchestrator.config.schema import Config
from orchestrator.runtimes.job_runner import JobRunner, listen
from orchestrator.runtimes.process import ProcessRuntime
from orchestrator.runtimes.slot_spec import slot_spec
from tests.orchestrator.rig import Rig
from tests.support import wait_until


@pytest.mark.parametrize("jobs", [2, 4, 8])
def test_the_container_that_is_done_first_does_not_cut_the_others_tidying_short(tmp_path, jobs):
    rig, config = Rig(tmp_path), Config()
    spec = slot_spec(resolve_arms(config)["ue4"], config.execution, rig.study)
    runners = server, client = [JobRunner(rig.scratch / role, ()) for role in ("server", "client")]
    with ProcessRuntime("test").open(spec, rig.scratch) as containers:
        wait_until(lambda: listen(runners, 0) or (server.ready and client.ready))
        for _ in range(jobs):
            client.start("job", ["sleep", "600"])
        wait_until(lambda: len(rig.processes("sleep")) == jobs)
        for runner in runners:
            runner.close()
        containers.shell.wait()
        assert rig.processes("sleep") == []
