"""Installed outside the checkout, and the locks that the checkout installs from."""

import shutil
import site
import sys
import tomllib
import venv
import zipfile

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from pipeline import ROOT, edit_study, results, succeed


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    succeed(sys.executable, "-m", "build", "--outdir", folder, ROOT)  # by way of the source archive
    return next(folder.glob("*.whl"))


def lend_compiled_kernels(installed):
    """Compiling takes a minute, and the executors' tests do it. numba knows a source by its size and time."""
    source = ROOT / "src" / "bloodsig"
    for kernel in source.rglob("*.nb[ic]"):
        module = kernel.parents[1].relative_to(source) / f"{kernel.name.partition('.')[0]}.py"
        if (source / module).exists() and (installed / module).exists():
            shutil.copystat(source / module, installed / module)
            (cache := installed / module.parent / "__pycache__").mkdir(exist_ok=True)
            shutil.copy(kernel, cache)


def install_and_simulate(source, folder):
    """Install into a new environment, which borrows only the dependencies. Returns its bloodsig."""
    venv.create(folder / "env")
    python = folder / "env" / "bin" / "python"
    succeed(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", source)
    packages = next(folder.glob("env/lib/*/site-packages"))
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    assert succeed(python, "-c", "import bloodsig; print(bloodsig.__file__)").startswith(str(packages))
    lend_compiled_kernels(packages / "bloodsig")
    succeed(python.with_name("bloodsig"), "simulate", "study", "--small", cwd=folder)
    return python.with_name("bloodsig")


def every_step_briefly(study):
    study["discovery"] |= {"repeats": 1, "permutations": 1, "learning_curve": False}
    study["benchmark"] |= {"feature_modes": ["agora_only"], "permutations": 1, "stability_permutations": 1}


def discovery_alone(study):
    """One study with every step is proof enough."""
    study["discovery"] |= {"selectors": "forward", "repeats": 1, "permutations": 0, "learning_curve": False}
    study.update(benchmark=None, cohorts=study["cohorts"][:1])


def test_the_wheel_holds_every_file_of_the_package(wheel):
    files = (path for path in (ROOT / "src").rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    with zipfile.ZipFile(wheel) as archive:
        assert {path.relative_to(ROOT / "src").as_posix() for path in files} <= set(archive.namelist())


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_simulate_and_run_work_when_installed(origin, wheel, tmp_path, missing_tool):
    if origin == "git" and not (ROOT / ".git").exists():
        missing_tool("this is not a git checkout")
    bloodsig = install_and_simulate(wheel if origin == "wheel" else f"git+{ROOT.as_uri()}", tmp_path)
    edit_study(
        tmp_path / "study" / "study.yaml", every_step_briefly if origin == "wheel" else discovery_alone
    )
    succeed(bloodsig, "run", "study/study.yaml", "--outdir", "out", "--jobs", 1, cwd=tmp_path)
    assert "\tnested\tr2\t" in results(tmp_path / "out")["tables/performance.tsv"]
    assert "simulated" in (tmp_path / "out" / "report.html").read_text().lower()


@pytest.mark.parametrize("lock", ["runtime", "dev"])
def test_the_lock_pins_every_dependency_and_names_no_registry(lock):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = project["dependencies"] + project["optional-dependencies"].get(lock, [])
    pins = [Requirement(line) for line in (ROOT / "requirements" / f"{lock}.txt").read_text().splitlines()]
    assert all(str(pin.specifier).startswith("==") and not pin.url for pin in pins)
    versions = {pin.name: str(pin.specifier).removeprefix("==") for pin in pins}
    for requirement in map(Requirement, wanted):
        assert versions[canonicalize_name(requirement.name)] in requirement.specifier
