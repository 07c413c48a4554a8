"""Runs episodes as Slurm jobs, which take them from the shared study folder.

The jobs do not need this process. If it dies they carry on, and the same command finds them again by name.
"""

import contextlib
import json
import logging
import os
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import submitit
from submitit.core.utils import FailedJobError, FailedSubmissionError, UncompletedJobError

from orchestrator.config.arms import Arm, environments_of
from orchestrator.config.engines import Crossing, Engine
from orchestrator.config.secrets import masked, secret_values
from orchestrator.config.sections import SlurmConfig
from orchestrator.errors import Paused, Unavailable
from orchestrator.scheduling.slurm_job import JobAnswer, SlurmJob
from orchestrator.scheduling.workload import Workload
from orchestrator.study.folder import StudyFolder
from orchestrator.supervision.context import RunContext
from orchestrator.supervision.server import ServerFacts
from routekit.errors import InputError
from routekit.files import write_json

FRUITLESS_JOBS = 3  # for each job asked for: how many may end in a row with no episode settled
REQUEUES = 1000
REAL_SERVER_GB = 32  # a 0.10.0 server has been seen to take 11 GB, and many sites give a job far less
WARNING_S = 30  # before the time limit, to end the servers and queue again

log = logging.getLogger(__name__)


@contextlib.contextmanager
def slurm_scheduler(context: RunContext, study: StudyFolder) -> Iterator["SlurmScheduler"]:
    if not shutil.which("sbatch"):
        raise InputError("slurm: this machine has no sbatch; run on a login node, or remove that section")
    scheduler = SlurmScheduler(context, study)
    try:
        yield scheduler
    except InputError:
        if not scheduler.reconnected:  # a mistyped command must not end the jobs of a good one
            scheduler.cancel()
        raise
    except BaseException:
        scheduler.cancel()
        raise
    else:
        scheduler.cancel()


class SlurmScheduler:
    def __init__(self, context: RunContext, study: StudyFolder) -> None:
        assert context.execution.slurm
        self._context, self._slurm = context, context.execution.slurm
        self._name = f"carla-{study.label}"
        self._folder = study.folder / "slurm"
        self._excluded = list(self._slurm.exclude)
        self._jobs: list[submitit.Job[JobAnswer]] = []
        self._last_failure = ""
        self.hardware: dict[str, Any] = {}
        self.reconnected = bool(self._active())
        if self.reconnected:
            log.warning(f"Reconnected to the Slurm jobs named {self._name}.")

    def check(self) -> dict[str, dict[str, Any]]:
        answer = self._remembered("check", lambda: asdict(self._ask("check")))
        self.hardware = {**answer["hardware"], "slurm_jobs": self._slurm.jobs}
        return dict(answer["value"])

    def query_facts(self, towns: Mapping[str, tuple[str, ...]]) -> dict[str, list[ServerFacts]]:
        if not towns:
            return {}
        found = self._remembered("query_facts", lambda: asdict(self._ask("query_facts", towns))["value"])
        return {name: [ServerFacts(**each) for each in found[name]] for name in towns}

    def inspect(self, towns: Mapping[str, str]) -> dict[str, list[dict[str, Any]]]:
        return dict(self._ask("inspect", towns).value)

    def drive(self, workload: Workload, on_change: Callable[[], None]) -> None:
        left, fruitless, attempts = workload.left(), 0, self._context.attempts
        while left:
            active, started = self._active(), time.monotonic()
            fruitless += len(self._collect(active))
            if sum(workload.is_settled(task.episode) for task in left):
                fruitless = 0
                workload.judge()
                on_change()
            left = workload.left()
            if left and fruitless >= FRUITLESS_JOBS * self._slurm.jobs:
                raise Unavailable(f"{fruitless} Slurm jobs in a row settled no episode: {self._last_failure}")
            scan_s = time.monotonic() - started
            # A job that finds every episode taken would only end at once.
            if not all(attempts.is_claimed(task.episode) for task in left):
                for _ in range(min(self._slurm.jobs, len(left)) - len(active)):
                    self._submit("drive", workload, _nobody_watches)
            time.sleep(max(1.0, 10 * scan_s) if left else 0)

    def cancel(self) -> None:
        subprocess.run(["scancel", "--me", f"--name={self._name}"], check=False)
        while self._active():
            time.sleep(0.5)
        self._context.attempts.recover()

    def _remembered(self, name: str, ask: Callable[[], Any]) -> Any:
        """The stored answer if we reconnected to running jobs, since a new job would queue behind them; else ask."""
        path = self._folder / f"{name}.json"
        if not (self.reconnected and path.exists()):
            write_json(path, ask())
        return json.loads(path.read_bytes())

    def _ask(self, method: str, *arguments: Any) -> JobAnswer:
        for _ in range(FRUITLESS_JOBS):
            job = self._submit(method, *arguments)
            log.warning(f"Waiting for Slurm job {job.job_id} ({method}).")
            while job.job_id in (active := self._active()):
                time.sleep(0.5)
            for answer in self._collect(active):
                if answer and not answer.error:
                    return answer
        raise Unavailable(f"{FRUITLESS_JOBS} Slurm jobs in a row failed: {self._last_failure}")

    def _collect(self, active: set[str]) -> list[JobAnswer | None]:
        """The answers of the jobs that have ended; None for one that was killed."""
        ended = [job for job in self._jobs if job.job_id not in active]
        self._jobs = [job for job in self._jobs if job.job_id in active]
        return [self._answer(job) for job in ended]

    def _answer(self, job: submitit.Job[JobAnswer]) -> JobAnswer | None:
        answer = None
        with contextlib.suppress(FailedJobError, UncompletedJobError):
            answer = job.result() if job.paths.result_pickle.exists() else None
        if answer is None:
            self._last_failure = f"job {job.job_id} was cancelled or failed; see {job.paths.stderr}"
        elif isinstance(answer.error, InputError | Paused):
            raise answer.error
        elif answer.error:
            self._excluded.append(answer.node)
            self._last_failure = f"node {answer.node} is left out from now on: {answer.error}"
        else:
            return answer
        log.warning(self._last_failure)
        return answer

    def _active(self) -> set[str]:
        """From squeue, because sacct needs an accounting database and lags behind."""
        command = ["squeue", "--me", "--noheader", "--format=%i", f"--name={self._name}"]
        for pause_s in (1, 5, 30, 120):  # a busy controller drops requests
            listing = subprocess.run(command, capture_output=True, text=True)
            if listing.returncode == 0:
                return set(listing.stdout.split())
            time.sleep(pause_s)
        raise Unavailable(f"squeue keeps failing: {listing.stderr.strip()}")

    def _submit(self, method: str, *arguments: Any) -> submitit.Job[JobAnswer]:
        slurm, context = self._slurm, self._context
        executor = submitit.SlurmExecutor(self._folder, max_num_timeout=REQUEUES)
        real_servers = max(len(arm.engine.parts) * arm.engine.real for arm in context.arms.values())
        executor.update_parameters(job_name=self._name, **job_parameters(slurm, real_servers, self._excluded))
        slurm_job = SlurmJob(context.execution, _without_secrets(context.arms), context.attempts.study)
        try:
            job = executor.submit(slurm_job, method, *arguments)
        except (FailedJobError, FailedSubmissionError) as error:
            if self._last_failure:
                raise Unavailable(f"no node is left: {self._last_failure}") from error
            raise InputError(
                f"slurm: sbatch refused the job ({str(error).strip()}); check that section"
            ) from error
        self._jobs.append(job)
        return job


def job_parameters(slurm: SlurmConfig, real_servers: int, excluded: Sequence[str]) -> dict[str, Any]:
    """What submitit is told of a job whose slots have that many real servers. The user's own `options` win."""
    given = {key.replace("_", "-"): value for key, value in slurm.options.items()}
    # These options exclude each other.
    sets_memory = any(key in given for key in ("mem", "mem-per-cpu", "mem-per-gpu"))
    memory_gb = slurm.memory_gb or (None if sets_memory else REAL_SERVER_GB * real_servers)
    options = {
        "partition": slurm.partition,
        "account": slurm.account,
        "gres": slurm.gpus and f"gpu:{slurm.gpus}",
        "mem": memory_gb and f"{memory_gb * 1024:.0f}M",
        "exclude": ",".join(excluded),
    }
    cpus = given.pop("cpus-per-task", slurm.cpus)
    return {
        "time": slurm.minutes,
        "cpus_per_task": cpus,
        "srun_args": [f"--cpus-per-task={cpus}"],  # from Slurm 22.05 to 23.02, srun does not inherit it
        "signal_delay_s": WARNING_S,
        "additional_parameters": {key: value for key, value in options.items() if value} | given,
    }


def _nobody_watches() -> None:
    """Workers report nothing; the study folder shows their progress."""


def _without_secrets(arms: Mapping[str, Arm]) -> dict[str, Arm]:
    """Jobs are stored in the study, so their secrets travel in the environment that sbatch passes on."""
    os.environ.update(secret_values(environments_of(arms.values())))
    stripped = {}
    for name, arm in arms.items():
        agent = arm.agent.model_copy(update={"env": masked(arm.agent.env)})
        stripped[name] = replace(arm, agent=agent, engine=_with_masked_server_env(arm.engine))
    return stripped


def _with_masked_server_env(engine: Engine) -> Engine:
    settings = engine.settings.model_copy(update={"server_env": masked(engine.settings.server_env)})
    crossing = Crossing(*map(_with_masked_server_env, engine.crossing)) if engine.crossing else None
    return replace(engine, settings=settings, crossing=crossing)
