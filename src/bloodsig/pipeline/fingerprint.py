"""A hash of the code behind a step, so that a changed source file redoes only the steps that import it."""

import ast
import hashlib
import json
import re
from functools import cache
from pathlib import Path

from bloodsig import __version__
from bloodsig.pipeline.inputs import checksum
from bloodsig.pipeline.step_table import STEPS
from bloodsig.pipeline.versions import versions

_PACKAGE = Path(__file__).parents[1]
# The package's own import statements. Parsing only these is ten times quicker than parsing whole files.
_IMPORT = re.compile(rb"^ *(import bloodsig.*|from (?:bloodsig|\.)[\w.]* import (?:\([^)]*\)|.*))", re.M)
_IMPORTS_BY_NAME = re.compile(rb'import_module\(\s*f"')  # as a registry does, of the files beside it
_checksum = cache(checksum)


def fingerprints() -> dict[str, str]:
    steps = {step.name: _fingerprint(step.module) for step in STEPS.values()}
    return {"version": __version__, "simulate": _fingerprint("bloodsig.simulate"), **steps}


def _fingerprint(module: str) -> str:
    files = {path.relative_to(_PACKAGE).as_posix(): _checksum(path) for path in files_behind(module)}
    return hashlib.sha256(json.dumps([versions(), files], sort_keys=True).encode()).hexdigest()


def files_behind(module: str) -> set[Path]:
    """The source files that `module` imports, at any depth, lazily or by name, and the data beside them."""
    found: set[Path] = set()
    waiting = _sources(module)
    while waiting:
        found |= waiting
        waiting = {imported for path in waiting for imported in _imports(path)} - found
    return found.union(*map(_data, {path.parent for path in found}))


@cache
def _sources(module: str) -> set[Path]:
    """What importing this dotted name runs: each enclosing package's __init__.py, and the module."""
    top, *parts = module.split(".")
    if top != "bloodsig":
        return set()
    places = [_PACKAGE.joinpath(*parts[:depth]) for depth in range(len(parts) + 1)]
    candidates = [place / "__init__.py" for place in places] + [p.with_suffix(".py") for p in places[1:]]
    return {path for path in candidates if path.is_file()}


@cache
def _imports(path: Path) -> set[Path]:
    names, text = [], path.read_bytes()
    for node in ast.parse(b"\n".join(_IMPORT.findall(text))).body:
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = path.relative_to(_PACKAGE.parent).parts[: -node.level] if node.level else ()
            names += [".".join(filter(None, (*package, node.module, alias.name))) for alias in node.names]
    by_name = path.parent.glob("[!.]*.py") if _IMPORTS_BY_NAME.search(text) else ()
    return {*by_name, *(source for name in names for source in _sources(name))}


@cache
def _data(folder: Path) -> set[Path]:
    """A package's templates and tables, without those of the packages within it."""
    found = set()
    for path in folder.glob("[!.]*"):
        if path.is_file() and path.suffix != ".py":
            found.add(path)
        elif path.is_dir() and path.name != "__pycache__" and not (path / "__init__.py").exists():
            found |= _data(path)
    return found
