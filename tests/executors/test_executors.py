"""The small simulated study in real containers and on a real scheduler, all started and stopped here."""

import os
import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from pipeline import assert_results_agree, copy_checkout, results, succeed, trace, write_study
from services import IMAGE_ONLY, debian_base, docker_daemon, slurm_cluster

import bloodsig

pytestmark = pytest.mark.executors

TOOLS = ("docker", "dockerd", "debootstrap", "apptainer", "slurmctld", "slurmd", "sbatch", "micromamba")
ON_THE_HEAD_NODE = {"FINGERPRINT", "SIMULATE", "RESOLVE", "OUTLINE", "ARCHIVE_RESULTS", "PUBLISH"}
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
def first_run(nextflow, tmp_path_factory):
    """The README's command, in a new checkout, with a daemon that holds only the base image."""
    checkout = copy_checkout(tmp_path_factory.mktemp("checkout"))
    with docker_daemon() as env:
        with tempfile.TemporaryDirectory() as base:
            debian_base(Path(base))
            succeed("sh", "-c", "tar -c . | docker import - debian:bookworm-slim", cwd=base, env=env)
        assert succeed("docker", "images", "--quiet", "bloodsig", env=env) == ""
        output = succeed("nextflow", "run", ".", "-profile", "docker", cwd=checkout, env=env)
        image = succeed("docker", "images", "--format", "{{.Repository}}:{{.Tag}}", "bloodsig", env=env)
        yield SimpleNamespace(checkout=checkout, env=env, output=output, image=image.strip())


@pytest.fixture
def sif(first_run):
    with tempfile.TemporaryDirectory() as folder:
        flags = f"BUILD_FLAGS=--docker-host {first_run.env['DOCKER_HOST']} --mksquashfs-args '-comp lz4'"
        succeed("make", "sif", flags, cwd=first_run.checkout, env={"APPTAINER_CACHEDIR": folder})
    (image,) = first_run.checkout.glob("*.sif")
    yield image
    image.unlink()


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


def test_the_first_run_builds_the_image_and_gives_the_same_tables(first_run, expected):
    assert f"Building the image {first_run.image}" in first_run.output
    assert_results_agree(results(first_run.checkout / "results"), expected)
    assert (first_run.checkout / "results" / "report.html").exists()
    assert "nextflow run . -profile docker --study tb/study.yaml" in first_run.output


def test_the_command_that_it_prints_writes_an_example(first_run, tmp_path):
    (command,) = (line for line in first_run.output.splitlines() if "example tuberculosis tb" in line)
    succeed("sh", "-c", command.replace("tuberculosis", "addneuromed"), cwd=tmp_path, env=first_run.env)
    assert "GSE63060" in (tmp_path / "tb" / "study.yaml").read_text()


@pytest.mark.parametrize("kernels", ["*", "generic"])
def test_kernels_and_figures_need_no_compiling_for_any_user_read_only_on_another_cpu(first_run, kernels):
    without_avx2 = "cd /opt/bloodsig/caches && cp -r generic matplotlib /tmp && BLOODSIG_IMAGE_CACHES=/tmp"
    script = f'{without_avx2 * (kernels == "generic")} /opt/bloodsig/bin/python -c "$0"'
    output = succeed(
        *("docker", "run", "--rm", "--network", "none", "--read-only", "--tmpfs", "/tmp", "--user", "54321"),
        *("--env", "NUMBA_DEBUG_CACHE=1", first_run.image, "sh", "-c", script, ANOTHER_CPU),
        env=first_run.env,
    )
    has_avx2 = kernels == "*" and "avx2" in Path("/proc/cpuinfo").read_text()
    assert ("/x86-64-v3/" if has_avx2 else "/generic/") in output
    assert "kernel.shrink" in output
    assert {line.partition(" from ")[0] for line in output.splitlines()} == {
        "[cache] index loaded",
        "[cache] data loaded",
    }


def test_the_image_holds_the_aws_cli_that_aws_batch_calls(first_run):
    assert "aws-cli/" in succeed(
        "docker", "run", "--rm", "--network", "none", first_run.image, "aws", "--version", env=first_run.env
    )


def test_docker_uses_the_image_again_read_only_and_retries_a_memory_kill(first_run, tmp_path):
    study = write_study(tmp_path)
    bloodsig.run(study, tmp_path / "local", jobs=1)
    (tmp_path / "test.config").write_text(
        f"{WATCHED}process.containerOptions = '--network none --read-only'\n"
        "process { withName: PLAN { memory = { task.attempt == 1 ? 30.MB : 1.GB } } }\n"
    )
    output = succeed(
        *("nextflow", "run", first_run.checkout, "-profile", "docker", "-c", "test.config", "--study", study),
        cwd=tmp_path,
        env=first_run.env,
    )
    assert "Building" not in output
    assert_results_agree(results(tmp_path / "results"), results(tmp_path / "local"))
    tasks = tasks_that_ran_in_the_image(tmp_path / "results")
    assert tasks.query("process == 'PLAN'")["exit"].tolist() == ["137", "0"]


def test_slurm_with_apptainer_gives_the_same_tables(first_run, sif, expected, tmp_path):
    (tmp_path / "test.config").write_text(
        f"{WATCHED}apptainer.runOptions = '--no-privs'\nexecutor.pollInterval = '200 ms'\n"
        "params.queue = 'only'\n"  # the cluster has no default partition
    )
    (tmp_path / "slurm").mkdir()
    with slurm_cluster(tmp_path / "slurm") as env:
        succeed(
            *("nextflow", "run", first_run.checkout, "-profile", "slurm,apptainer,test"),
            *("-c", "test.config", "--shards", 3),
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
