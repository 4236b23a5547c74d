from geo_files import HGNC, serving
from pipeline import attempt, edit_study, trace, write_study

from bloodsig.pipeline.inputs import locate
from bloodsig.study import load_study


def test_a_download_happens_once_for_both_runners_and_reaches_the_step(nextflow, tmp_path, monkeypatch):
    study = write_study(tmp_path)
    edit_study(study, lambda settings: settings.update(hgnc="download"))
    edit_study(study, lambda settings: settings["discovery"].update(panel=["ABSENT"]))  # ends the run early
    with serving(monkeypatch, tmp_path / "cache") as server:
        server.replies["/hgnc/hgnc_complete_set.txt"] = [HGNC.encode()]
        _, output = attempt(*nextflow, "--study", study, cwd=tmp_path)
        assert locate(load_study(study).sources(), tmp_path)["download"].read_text() == HGNC
    assert server.asked == ["/hgnc/hgnc_complete_set.txt"]
    assert {"FETCH", "PREPARE"} <= set(trace(tmp_path / "results").query("exit == '0'")["process"]), output
    assert "'ABSENT'" in output
