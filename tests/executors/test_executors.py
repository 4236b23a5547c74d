"""The small simulated study in real containers and on a real scheduler, all started and stopped here."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from pipeline import ROOT, assert_results_agree, attempt, results, succeed, trace, write_study
from services import IMAGE_ONLY, debian_base, docker_daemon, slurm_cluster

import bloodsig

pytestmark = pytest.mark.executors

TOOLS = ("docker", "dockerd", "debootstrap", "apptainer", "slurmctld", "slurmd", "sbatch", "micromamba")
ON_THE_HEAD_NODE = {"FINGERPRINT", "SIMULATE", "RESOLVE", "OUTLINE", "WITHDRAW", "PUBLISH"}
WATCHED = f"env.BASH_ENV = '{IMAGE_ONLY}'\nenv.NUMBA_DEBUG_CACHE = '1'\n"
ANOTHER_CPU = """
import llvmlite.binding as llvm
llvm.get_host_cpu_name, llvm.get_host_cpu_features = lambda: "another", llvm.FeatureMap
import bloodsig.warmup
bloodsig.warmup.warm_up()
from matplotlib.figure import Figure
figure = Figure()
figure.suptitle("drawn")
figure.savefig("/dev/null", format="png")
"""


@pytest.fixture(scope="module", autouse=True)
def _tools(missing_tool):
    if absent := [tool for tool in TOOLS if shutil.which(tool) is None]:
        missing_tool(f"not on PATH: {', '.join(absent)}")
    if os.geteuid() != 0:
        missing_tool("only root can start Docker and SLURM")


@pytest.fixture(scope="module")
def docker():
    """The environment that leads to a daemon in which `make image` has run."""
    with docker_daemon() as env:
        with tempfile.TemporaryDirectory() as base:
            debian_base(Path(base))
            succeed("sh", "-c", "tar -c . | docker import - base:test", cwd=base, env=env)
        succeed("make", "image", "BASE=base:test", "BUILD_FLAGS=--network host", cwd=ROOT, env=env)
        yield env


@pytest.fixture
def sif(docker):
    with tempfile.TemporaryDirectory() as folder:
        flags = f"BUILD_FLAGS=--docker-host {docker['DOCKER_HOST']} --mksquashfs-args '-comp lz4'"
        succeed(
            "make", "sif", f"SIF={folder}/bloodsig.sif", flags, cwd=ROOT, env={"APPTAINER_CACHEDIR": folder}
        )
        yield f"{folder}/bloodsig.sif"


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    succeed("bloodsig", "simulate", "study", "--small", cwd=folder)
    succeed("bloodsig", "run", "study/study.yaml", "--outdir", "out", cwd=folder)
    return results(folder / "out")


def tasks_that_ran_in_the_image(outdir):
    tasks = trace(outdir)
    printed = ""
    for folder in map(Path, tasks.query("status == 'COMPLETED'")["workdir"]):
        assert (folder / "ran-in-image").exists()
        printed += (folder / ".command.out").read_text()
    assert "data loaded" in printed
    assert "data saved" not in printed, "a kernel was compiled again: bloodsig.warmup must cover it"
    assert (tasks.query("process == 'EVALUATE'")["peak_rss"].str.endswith("B")).all()  # measured with ps
    return tasks


def test_a_missing_image_gives_the_command_that_builds_it(nextflow, tmp_path):
    with docker_daemon() as env:
        status, output = attempt(*nextflow, "-profile", "test,docker", cwd=tmp_path, env=env)
    assert (status, f"make -C '{ROOT}' image ENGINE=docker" in output) == (1, True), output


def test_kernels_and_figures_need_no_compiling_for_any_user_read_only_on_another_cpu(docker):
    output = succeed(
        *("docker", "run", "--rm", "--network", "none", "--read-only", "--tmpfs", "/tmp", "--user", "54321"),
        *("--env", "NUMBA_DEBUG_CACHE=1", "bloodsig:local", "/opt/bloodsig/bin/python", "-c", ANOTHER_CPU),
        env=docker,
    )
    assert "kernel.shrink" in output
    assert {line.partition(" from ")[0] for line in output.splitlines()} == {
        "[cache] index loaded",
        "[cache] data loaded",
    }


def test_the_image_holds_the_aws_cli_that_aws_batch_calls(docker):
    assert "aws-cli/" in succeed(
        "docker", "run", "--rm", "--network", "none", "bloodsig:local", "aws", "--version", env=docker
    )


def test_docker_gives_the_same_tables_and_retries_a_memory_kill(nextflow, docker, expected, tmp_path):
    (tmp_path / "test.config").write_text(
        f"{WATCHED}process.containerOptions = '--network none --read-only'\n"
        "process { withName: PLAN { memory = { task.attempt == 1 ? 30.MB : 1.GB } } }\n"
    )
    succeed(
        *nextflow, "-profile", "test,docker", "-c", "test.config", "--shards", 2, cwd=tmp_path, env=docker
    )
    assert_results_agree(results(tmp_path / "results"), expected)
    tasks = tasks_that_ran_in_the_image(tmp_path / "results")
    assert tasks.query("process == 'PLAN'")["exit"].tolist() == ["137", "0"]


def test_slurm_with_apptainer_gives_the_same_tables(nextflow, sif, expected, tmp_path):
    (tmp_path / "test.config").write_text(
        f"{WATCHED}apptainer.runOptions = '--no-privs'\nexecutor.pollInterval = '200 ms'\n"
    )
    (tmp_path / "slurm").mkdir()
    with slurm_cluster(tmp_path / "slurm") as env:
        succeed(
            *(*nextflow, "-profile", "slurm,apptainer,test", "-c", "test.config"),
            *("--container", sif, "--queue", "only", "--shards", 3),
            cwd=tmp_path,
            env=env,
        )
        jobs = succeed("squeue", "--states", "all", "--noheader", "--format", "%i", env=env).split()
    assert_results_agree(results(tmp_path / "results"), expected)
    tasks = tasks_that_ran_in_the_image(tmp_path / "results")
    assert set(tasks.loc[~tasks["process"].isin(ON_THE_HEAD_NODE), "native_id"]) == set(jobs)


def test_conda_makes_its_own_environment_and_gives_the_same_tables(nextflow, tmp_path):
    study = write_study(tmp_path)
    bloodsig.run(study, tmp_path / "local", jobs=1)
    (tmp_path / "test.config").write_text(
        "conda.useMicromamba = true\nprocess.afterScript = 'command -v bloodsig > which'\n"
    )
    succeed(*nextflow, "-profile", "conda", "-c", "test.config", "--study", study, cwd=tmp_path)
    assert_results_agree(results(tmp_path / "results"), results(tmp_path / "local"))
    for folder in trace(tmp_path / "results")["workdir"]:
        assert Path(folder, "which").read_text().startswith(str(tmp_path / "work" / "conda"))
