"""`bloodsig serve`: the prediction page and API, for this computer alone."""

import socket
from contextlib import suppress
from email import message_from_bytes
from email.policy import HTTP
from functools import partial
from pathlib import Path
from typing import Annotated, Any, cast

import pandas as pd
import uvicorn
from fastapi import Depends, FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from bloodsig import __version__
from bloodsig.app.guards import HOST, UPLOAD_PATH, guard
from bloodsig.app.page import render_page
from bloodsig.app.schemas import (
    NOTICE,
    Answer,
    FileAnswer,
    GeneInfo,
    Health,
    Needed,
    Problem,
    Sample,
    predictions,
)
from bloodsig.errors import InputError, NeedsSetting, did_you_mean
from bloodsig.ingest.tables.files import named_file
from bloodsig.signature.formula import threshold_of
from bloodsig.signature.new_samples import Reading, assess_file, prediction_table
from bloodsig.signature.prediction import Assessment
from bloodsig.signature.signature import Signature
from bloodsig.study import Scale
from bloodsig.tsv import as_tsv

_REFUSED: dict[int | str, dict[str, Any]] = {422: {"model": Problem, "description": "Names what is wrong."}}
_FILE = {"type": "string", "format": "binary"}
_FORM = {"schema": {"required": ["expression"], "properties": {"expression": _FILE, "samples": _FILE}}}
_BODY = {"required": True, "content": {"application/octet-stream": {}, "multipart/form-data": _FORM}}
_SHOWN_FAULTS = 10

_NAMES = {"expression": "The upload", "samples": "The sample table"}


def serve(signature: Path, port: int = 8000, cohort: str | None = None) -> None:
    """Run until interrupted. Port 0 takes any free one."""
    app = create_app(Signature.load(signature), cohort)
    try:
        listener = socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on port {port}: {error}. Choose another with --port.") from error
    with listener, suppress(KeyboardInterrupt):
        print(f"Serving http://{HOST}:{listener.getsockname()[1]} (Ctrl+C stops it)", flush=True)
        config = uvicorn.Config(app, log_level="warning", access_log=False, proxy_headers=False, ws="none")
        uvicorn.Server(config).run([listener])


def create_app(signature: Signature, cohort: str | None = None) -> FastAPI:
    """With `cohort`, a signature from several cohorts is served for that one alone."""
    fixed, outcome = cohort, signature.outcome
    served = signature.for_cohort(fixed) if fixed else signature
    # FastAPI's documentation pages load their scripts from the internet.
    app = FastAPI(title="bloodsig", version=__version__, description=NOTICE, docs_url=None, redoc_url=None)
    app.middleware("http")(partial(guard, served.checksum))
    app.exception_handler(InputError)(_bad_input)
    app.exception_handler(RequestValidationError)(_bad_request)
    app.mount("/static", StaticFiles(packages=[("bloodsig.app", "static")]))
    about = signature.model_dump(include={"verdict", "simulated"}) | {"signature": served.checksum}

    def site_for(cohort: str | None) -> Signature:
        if fixed and cohort not in (None, fixed):
            raise InputError(f"This server scores only samples that are measured as {fixed!r} was.")
        return signature.for_cohort(cohort or fixed)

    @app.get("/", response_class=HTMLResponse, include_in_schema=False)
    def page(cohort: str | None = None) -> str:
        return render_page(served, cohort if cohort in served.cohorts else fixed)

    @app.get("/health")
    def health() -> Health:
        return Health(version=__version__)

    @app.get("/gene_info")
    def gene_info(cohort: str | None = None) -> GeneInfo:
        """The panel, with each feature's training statistics, and how well the signature did."""
        site = site_for(cohort) if cohort else served
        lists = {"batches": list(site.batches), "cohorts": list(served.cohorts)}
        said = {"meaning": outcome.meaning, "threshold": threshold_of(site) if outcome.makes_calls else None}
        return GeneInfo(**site.model_dump() | about | lists | said)

    @app.post("/predict", responses=_REFUSED)
    def predict(sample: Sample) -> Answer:
        """Score one sample."""
        assessment = _assess_sample(site_for(sample.cohort), served, sample)
        return Answer.model_validate(about | {"meaning": assessment.meaning} | predictions(assessment)[0])

    @app.post(UPLOAD_PATH, responses=_REFUSED, openapi_extra={"requestBody": _BODY})
    async def predict_file(
        request: Request,
        reading: Annotated[Reading, Depends()],
        scale: Scale | None = None,
        cohort: str | None = None,
        at: float | None = None,
    ) -> FileAnswer:
        """Score an expression table: the whole body, or a form's `expression` beside its `samples`."""
        body = await request.body()

        def answer() -> FileAnswer:
            tables = uploaded_tables(request.headers.get("content-type", ""), body)
            assessment = assess_file(site_for(cohort), *tables, scale, at, reading, served)
            tsv = as_tsv(prediction_table(signature, cohort or fixed, assessment)).decode()
            fields = {"meaning": assessment.meaning, "notes": assessment.notes, "tsv": tsv}
            return FileAnswer.model_validate(about | fields | {"predictions": predictions(assessment)})

        return await run_in_threadpool(answer)

    return app


def _assess_sample(site: Signature, served: Signature, sample: Sample) -> Assessment:
    ids = [feature.id for feature in site.features] + site.reference_genes * (sample.scale == "ct")
    if unknown := [name for name in sample.values if name not in ids]:
        by_symbol = {feature.symbol: f" Use its id, {feature.id!r}." for feature in site.features}
        hint = by_symbol.get(unknown[0]) or did_you_mean(unknown[0], ids)
        raise InputError(f"{unknown[0]!r} is not a feature of this signature.{hint}")
    if unknown := [name for name in sample.covariates if name not in site.covariate_columns]:
        hint = did_you_mean(unknown[0], site.covariate_columns)
        raise InputError(f"{unknown[0]!r} is not a covariate of this signature.{hint}")
    values, covariates = pd.DataFrame(sample.values, [0], dtype=float), pd.DataFrame(sample.covariates, [0])
    cohort = sample.cohort if served.cohorts else None
    assessment = served.assess(
        values, pd.Series([sample.batch]), sample.scale, covariates=covariates, cohort=cohort, at=sample.at
    )
    if pd.isna(assessment.results["predicted"][0]):
        raise InputError(" ".join(assessment.results["warnings"][0]))
    return assessment


def _bad_input(request: Request, error: InputError) -> JSONResponse:
    needs = Needed.model_validate(vars(error)) if isinstance(error, NeedsSetting) else None
    return JSONResponse(Problem(detail=str(error), needs=needs).model_dump(exclude_none=True), 422)


def _bad_request(request: Request, error: RequestValidationError) -> JSONResponse:
    """FastAPI's own answer repeats the input, and fails when that is NaN."""
    faults = []
    for fault in error.errors()[:_SHOWN_FAULTS]:
        field = ".".join(key for key in fault["loc"][1:] if isinstance(key, str)) or "body"
        faults.append(f"{field!r}: {fault['msg']}.")
    return JSONResponse({"detail": " ".join(faults)}, 422)


def uploaded_tables(content_type: str, body: bytes) -> tuple[Path, Path | None]:
    """The expression table and the sample table: the two parts of a form, or the whole body and None."""
    if not content_type.lower().startswith("multipart/form-data"):
        return named_file(_NAMES["expression"], body), None
    # Starlette's form parser would spool a large file to disk.
    form = message_from_bytes(f"Content-Type: {content_type}\r\n\r\n".encode() + body, policy=HTTP)
    parts = list(form.iter_parts())
    fields = [str(part.get_param("name", header="content-disposition")) for part in parts]
    if form.defects or sorted(fields) not in (["expression"], ["expression", "samples"]):
        raise InputError("The form must hold one file named `expression`, and may hold one named `samples`.")
    files = {
        field: named_file(
            part.get_filename() or _NAMES[field], cast(bytes, part.get_payload(decode=True) or b"")
        )
        for field, part in zip(fields, parts, strict=True)
    }
    return files["expression"], files.get("samples")
