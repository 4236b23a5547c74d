"""A Docker daemon and a one-node SLURM cluster of the tests' own, and the base image that they build on."""

import os
import shutil
import socket
import ssl
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pipeline import succeed, wait_for

IMAGE_ONLY = "/etc/image-only.sh"  # a task that runs it leaves the file ran-in-image


@contextmanager
def _daemon(command, log, env):
    with log.open("w") as file:
        process = subprocess.Popen(command, env=os.environ | env, stdout=file, stderr=subprocess.STDOUT)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(30)
        finally:
            process.kill()


def _output(command, env):
    return subprocess.run(command, env=os.environ | env, capture_output=True, text=True).stdout


@contextmanager
def docker_daemon():
    """Yields the environment that points a client at it. It leaves the machine's network as it is."""
    with tempfile.TemporaryDirectory(prefix="docker-") as name:  # a socket's path must be short
        folder = Path(name)
        env = {"DOCKER_HOST": f"unix://{folder}/socket", "DOCKER_CONFIG": name, "DOCKER_BUILDKIT": "0"}
        (folder / "daemon.json").write_text(f'{{"deprecated-key-path": "{folder}/key.json"}}')
        command = [
            *("dockerd", "--host", env["DOCKER_HOST"], "--config-file", folder / "daemon.json"),
            *("--data-root", folder / "data", "--exec-root", folder / "run", "--pidfile", folder / "pid"),
            *("--bridge=none", "--iptables=false", "--ip-forward=false", "--ip-masq=false"),
        ]
        with _daemon(command, folder / "log", env) as daemon:
            wait_for(lambda: _output(["docker", "ps"], env), daemon, folder / "log")
            yield env
        for line in Path("/proc/mounts").read_text().splitlines():
            if (point := line.split()[1]).startswith(f"{folder}/"):  # dockerd leaves its host namespace there
                succeed("umount", point)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def slurm_cluster(folder):
    """Yields the environment that points sbatch at it."""
    host = socket.gethostname().partition(".")[0]
    (folder / "slurm.conf").write_text(
        f"""
        ClusterName=test
        SlurmctldHost={host}(127.0.0.1)
        SlurmctldPort={_free_port()}
        SlurmdPort={_free_port()}
        CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
        AuthType=auth/none
        CredType=cred/none
        ProctrackType=proctrack/linuxproc
        MpiDefault=none
        MinJobAge=3600
        SlurmUser=root
        StateSaveLocation={folder}/state
        SlurmdSpoolDir={folder}/spool
        SlurmctldPidFile={folder}/slurmctld.pid
        SlurmdPidFile={folder}/slurmd.pid
        SelectType=select/cons_tres
        SelectTypeParameters=CR_CPU_Memory
        SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
        SlurmdParameters=config_overrides
        NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
        PartitionName=only Nodes={host} State=UP
        """
    )
    env = {"SLURM_CONF": str(folder / "slurm.conf")}
    with ExitStack() as stack:
        stack.enter_context(_daemon(["slurmctld", "-D"], folder / "slurmctld.log", env))
        node = stack.enter_context(_daemon(["slurmd", "-D"], folder / "slurmd.log", env))
        wait_for(lambda: _output(["sinfo", "-h", "-o", "%T"], env) == "idle\n", node, folder / "slurmd.log")
        yield env
        succeed("scancel", "--partition", "only", env=env)


def debian_base(root):
    """Debian's root file system, trusting what this machine trusts. It stands in for a pulled image."""
    root.chmod(0o755)
    succeed("debootstrap", "--variant=minbase", "bookworm", root)
    for archive in root.glob("var/cache/apt/archives/*.deb"):
        archive.unlink()
    shutil.copyfile(ssl.get_default_verify_paths().cafile, root / "etc/host-certificates.pem")
    (root / "etc/pip.conf").write_text("[global]\ncert = /etc/host-certificates.pem\n")
    (root / IMAGE_ONLY.lstrip("/")).write_text("touch ran-in-image\n")
