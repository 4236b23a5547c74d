from pipeline import results, succeed, trace


def test_both_runners_give_the_same_tables_with_different_shard_and_job_counts(nextflow, tmp_path):
    succeed("bloodsig", "simulate", "study", "--small", cwd=tmp_path)
    succeed(
        "bloodsig", "run", "study/study.yaml", "--outdir", "local", "--jobs", 2, "--shards", 5, cwd=tmp_path
    )
    succeed(*nextflow, "-profile", "test", "--shards", 2, cwd=tmp_path)
    found = results(tmp_path / "results")
    assert found == results(tmp_path / "local")
    for table in ("performance", "panel", "predictions", "permutation", "cell_scores", "benchmark"):
        assert found[f"tables/{table}.tsv"].count("\n") > 1
    assert (trace(tmp_path / "results")["process"] == "EVALUATE").sum() == 2
    assert list(tmp_path.glob("results/pipeline_info/timeline_*.html"))
