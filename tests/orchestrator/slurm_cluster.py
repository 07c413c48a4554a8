"""A real Slurm with two nodes on this machine. It needs root and a private network."""

import contextlib
import os
import subprocess
import time

SLURM_CONF = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/%n
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.pid
ProctrackType=proctrack/linuxproc
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0,requeue_delay=1
AuthInfo=socket={folder}/munge.socket,cred_expire=10
ReturnToService=2
KillWait=10
NodeName=one NodeHostname=localhost NodeAddr=127.0.0.1 Port=17001 CPUs={cpus}
NodeName=two NodeHostname=localhost NodeAddr=127.0.0.1 Port=17002 CPUs={cpus}
PartitionName=main Nodes=one,two Default=YES State=UP
"""


@contextlib.contextmanager
def slurm_cluster(folder, cpus=1):
    """Gives the variables that reach it. Each node claims to have `cpus`."""
    (folder / "slurm.conf").write_text(SLURM_CONF.format(folder=folder, cpus=cpus))
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "munge.key").chmod(0o600)
    variables = {"SLURM_CONF": str(folder / "slurm.conf")}
    env = {**os.environ, **variables}
    # Slurm resolves no name on a host whose only address is 127.0.0.1.
    subprocess.run(["ip", "address", "replace", "127.0.0.2/8", "dev", "lo"], check=True)
    munge = [
        f"--{name}={folder}/munge.{name.split('-')[0]}"
        for name in ("socket", "key-file", "pid-file", "seed-file")
    ]
    commands = [
        ["munged", "-F", "-f", *munge],
        ["slurmctld", "-D"],
        ["slurmd", "-D", "-N", "one"],
        ["slurmd", "-D", "-N", "two"],
    ]
    with (folder / "daemons.log").open("w") as log:
        daemons = [subprocess.Popen(command, env=env, stdout=log, stderr=log) for command in commands]
    try:
        deadline = time.monotonic() + 60
        while (
            subprocess.run(["sinfo", "-h", "-o", "%t %D"], env=env, capture_output=True).stdout != b"idle 2\n"
        ):
            assert time.monotonic() < deadline, (folder / "daemons.log").read_text()
            time.sleep(0.2)
        yield variables
    finally:
        subprocess.run(["scancel", "--me"], env=env, check=False, timeout=60)
        for daemon in reversed(daemons):
            daemon.terminate()
            daemon.wait()
