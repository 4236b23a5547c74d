"""`bloodsig run`, on a tiny study."""

import hashlib
import json
import os
import resource
import shutil
import signal
import sys

import pytest
from pipeline import (
    add_validation_cohort,
    attempt,
    edit_study,
    finish,
    looks_finished,
    package_copy,
    results,
    start,
    succeed,
    wait_for,
    without_report,
    write_study,
)

from bloodsig import __version__
from bloodsig.errors import InputError
from bloodsig.pipeline.local import run_study
from bloodsig.pipeline.outdir import Outdir

AWKWARD = """it's "$HOME" `id`; [a] é"""
LONG_WORK = {"plan", "evaluate", "conclude"}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run") / AWKWARD
    study = write_study(folder, name=AWKWARD)
    return folder, succeed("bloodsig", "run", study, "--outdir", folder / "out", "--jobs", 1)


@pytest.fixture
def study(first_run, tmp_path):
    """A copy of the finished study, with its results in out/ beside it."""
    return shutil.copytree(first_run[0], tmp_path / AWKWARD) / "study.yaml"


@pytest.fixture
def out(study):
    return study.with_name("out")


def work(out):
    return out.with_name(f"{out.name}-work")


def done(out):
    """Each finished task, with the moment at which it finished."""
    return {(path.parent.name, path.stat().st_mtime_ns) for path in work(out).glob("*/checksum")}


def steps(tasks):
    return {name.partition("-")[0] for name, _ in tasks}


def shards_done(out):
    return {task for task in done(out) if task[0].startswith("evaluate-")}


def redone(study):
    """The steps that another run redoes."""
    before = done(out := study.with_name("out"))
    with without_report():
        run_study(study, out, jobs=1)
    return steps(done(out) - before)


def test_awkward_names_work_and_the_run_ends_with_the_verdict_and_the_report(first_run):
    folder, output = first_run
    verdict = json.loads((folder / "out" / "signature.json").read_text())["verdict"]
    assert output.endswith(f"{verdict}\nReport: {folder / 'out' / 'report.html'}\n")
    assert "`id`; [a] é" in results(folder / "out")["tables/performance.tsv"]


def test_provenance_records_versions_seed_study_and_checksums(study, out):
    provenance = json.loads((out / "provenance.json").read_text())
    digest = hashlib.sha256(study.with_name(f"{AWKWARD}.tsv").read_bytes()).hexdigest()
    assert {"name": f"{AWKWARD}.tsv", "sha256": digest} in provenance["inputs"]
    assert provenance["versions"]["bloodsig"] == __version__
    assert {"python", "numpy", "numba", "scikit-learn"} <= set(provenance["versions"])
    assert (provenance["seed"], provenance["study"]["discovery"]["screen"]) == (42, 2000)


def test_a_moved_and_touched_study_redoes_nothing(study):
    for path in study.parent.glob("*.*"):
        path.touch()
    assert redone(study) == set()


def test_a_validation_cohort_comes_and_goes_without_the_long_work(study, out):
    original, before = study.read_text(), results(out)
    add_validation_cohort(study)
    again = redone(study)
    assert "assess" in again
    assert not again & LONG_WORK
    assert "external" in results(out)["tables/performance.tsv"]
    study.write_text(original)
    assert not redone(study) & LONG_WORK
    assert results(out) == before
    assert sum(name.startswith("assess-") for name, _ in done(out)) == 1


def test_a_changed_setting_redoes_the_evaluation_but_not_the_reading(study):
    edit_study(study, lambda settings: settings.update(seed=7))
    again = redone(study)
    assert again >= LONG_WORK
    assert "prepare" not in again


def test_an_input_edited_in_place_is_noticed_with_its_size_and_time_unchanged(study, out):
    samples, before = study.with_name(f"{AWKWARD} samples.tsv"), results(out)
    stamp = samples.stat().st_mtime_ns
    samples.write_text(samples.read_text().replace("s1_0\t", "s1_X\t").replace("s1_1\t", "s1_0\t"))
    samples.write_text(samples.read_text().replace("s1_X\t", "s1_1\t"))
    os.utime(samples, ns=(stamp, stamp))
    assert redone(study) >= LONG_WORK | {"prepare"}
    assert results(out)["tables/performance.tsv"] != before["tables/performance.tsv"]


def test_a_changed_source_file_redoes_every_step(study, out, tmp_path):
    package, env = package_copy(tmp_path)
    with (package / "pipeline" / "steps" / "pool.py").open("a") as source:
        source.write("# edited\n")
    before = done(out)
    succeed("bloodsig", "run", study, "--outdir", out, "--jobs", 1, env=env)
    assert steps(done(out) - before) == steps(before)


def test_an_input_edited_during_a_run_stops_it_and_is_never_reused(study, out, monkeypatch):
    samples, before, finished = study.with_name(f"{AWKWARD} samples.tsv"), results(out), done(out)
    samples.write_text(recorded := samples.read_text() + "\n")
    swapped = recorded.replace("s1_0\t", "s1_X\t").replace("s1_1\t", "s1_0\t").replace("s1_X\t", "s1_1\t")
    with monkeypatch.context() as context:
        context.setattr("bloodsig.pipeline.local.validate_inputs", lambda *_: samples.write_text(swapped))
        with pytest.raises(InputError, match=r"samples\.tsv' changed during the run"):
            run_study(study, out, jobs=1)
    assert (results(out), done(out)) == (before, finished)


def test_the_results_folder_holds_no_cohort_and_loses_the_hidden_copy_of_version_0_2(study, out, tmp_path):
    (old := out / ".bloodsig" / "work" / "prepare.prepare-0" / "out").mkdir(parents=True)
    (old / "expression.parquet").touch()
    elsewhere = work(out).rename(tmp_path / "scratch-work")
    (elsewhere / "mine.txt").touch()
    before = done(tmp_path / "scratch")
    run_study(study, out, jobs=1, workdir=elsewhere)
    assert {path.name for path in (out / ".bloodsig").rglob("*")} == {"lock", "published.json"}
    assert not list(out.rglob("*.parquet"))
    assert (done(tmp_path / "scratch"), work(out).exists()) == (before, False)
    assert (elsewhere / "mine.txt").exists()
    with pytest.raises(InputError, match="cannot be within the results folder"):
        run_study(study, out, workdir=out / "work")
    with Outdir(elsewhere).locked(), pytest.raises(InputError, match="another --workdir"):
        run_study(study, out, workdir=elsewhere)


def test_a_damaged_shard_is_redone(study, out):
    next(work(out).glob("evaluate-*/out/*.parquet")).write_bytes(b"")
    assert redone(study) == {"evaluate"}


def test_bad_input_in_a_worker_exits_2_before_long_work_and_loses_nothing(study, out):
    before, shards = results(out), shards_done(out)
    add_validation_cohort(study)
    edit_study(study, lambda settings: settings.update(seed=7))
    edit_study(study, lambda settings: settings["cohorts"][0].update(subject="[b]patient"))
    status, output = attempt("bloodsig", "run", study, "--outdir", out, "--jobs", 2)
    assert (status, "[b]patient" in output, "Traceback" in output) == (2, True, False), output
    assert (results(out), shards_done(out)) == (before, shards)


def test_someone_elses_report_is_refused_before_any_work(study, tmp_path):
    (mine := tmp_path / "mine").mkdir()
    (mine / "report.html").write_text("mine")
    with pytest.raises(InputError, match=r"report\.html"):
        run_study(study, mine, jobs=1)
    assert (done(mine), (mine / "report.html").read_text()) == (set(), "mine")


def test_a_study_that_reads_the_results_that_it_would_replace_is_refused(study, out):
    edit_study(study, lambda settings: settings.update(compare=["out/signature.json"]))
    with pytest.raises(InputError, match=r"'out/signature\.json', which this run would replace"):
        run_study(study, out, jobs=1)
    assert "signature.json" in looks_finished(out)


def test_a_bad_published_signature_is_refused_before_any_work(tmp_path):
    study = write_study(tmp_path)
    edit_study(study, lambda settings: settings.update(compare=[{"name": "stability", "up": ["G0"]}]))
    with pytest.raises(InputError, match="'stability' is taken"):
        run_study(study, tmp_path / "out", 1)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("shards", "here"), [(1, True), (2, False)])
def test_workers_are_started_only_for_tasks_that_can_run_side_by_side(tmp_path, shards, here):
    code = (
        "import sys, bloodsig.pipeline.local, pathlib\n"
        f"bloodsig.pipeline.local.run_study(*map(pathlib.Path, sys.argv[1:]), jobs=2, shards={shards})\n"
        "print('bloodsig.report' in sys.modules)"
    )
    assert succeed(sys.executable, "-c", code, write_study(tmp_path), tmp_path / "out").strip() == str(here)


def test_a_second_run_on_one_outdir_is_refused(study, out):
    with Outdir(out).locked():
        status, output = attempt("bloodsig", "run", study, "--outdir", out)
    assert (status, "Another run" in output) == (2, True)


def test_ctrl_c_then_a_kill_then_a_rerun_give_the_tables_of_another_shard_and_job_count(study, out):
    expected, earlier = results(out), shards_done(out)
    command = ("bloodsig", "run", study, "--outdir", out, "--jobs", 2, "--shards", 30)
    for stop, number, status in [(os.killpg, signal.SIGINT, 130), (os.kill, signal.SIGKILL, -9)]:
        count = len(shards_done(out))
        run = start(*command, start_new_session=True)
        wait_for(lambda count=count: len(shards_done(out)) > count + 1, run)
        stop(run.pid, number)
        stopped, output = finish(run)  # which also waits for the workers, since they share its output
        assert (stopped, "Traceback" in output, looks_finished(out)) == (status, False, []), output
    kept = shards_done(out) - earlier
    assert f"{len(kept)} reused" in succeed(*command)
    assert kept < shards_done(out)
    assert results(out) == expected
    assert not list(work(out).glob("unfinished*"))


def test_a_disk_that_fills_leaves_nothing_finished_and_the_run_resumes(study, out):
    expected, limit = results(out), (out / "report.html").stat().st_size - 1
    shutil.rmtree(next(work(out).glob("report-*")))
    status, output = attempt(
        *("bloodsig", "run", study, "--outdir", out, "--jobs", 1),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert (status, "too large" in output, "Traceback" in output) == (1, True, False), output
    assert looks_finished(out) == []
    assert redone(study) == {"report"}
    assert results(out) == expected


def test_a_links_file_of_protein_ids_is_refused_before_any_work(tmp_path):
    study = write_study(tmp_path)
    (tmp_path / "links.txt").write_text("protein1 protein2 combined_score\n9606.ENSP01 9606.ENSP02 900\n")
    edit_study(study, lambda settings: settings.update(string_links="links.txt"))
    with pytest.raises(InputError, match=r"links\.txt"):
        run_study(study, tmp_path / "out", 1)
    assert not (tmp_path / "out").exists()
