"""The routes."""

import io
from pathlib import Path
from typing import Any, cast, get_args

import pandas as pd
from fastapi import FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from jinja2 import Environment, PackageLoader, StrictUndefined

from bloodsig import __version__
from bloodsig.app.guards import MAX_UPLOAD_BYTES, UPLOAD_PATH, guard
from bloodsig.app.new_samples import assess_upload, prediction_table
from bloodsig.app.schemas import NOTICE, Answer, FileAnswer, GeneInfo, Health, Problem, Sample, predictions
from bloodsig.errors import InputError, did_you_mean
from bloodsig.models.signature import Signature
from bloodsig.study import Scale
from bloodsig.tsv import write_tsv

_REFUSED: dict[int | str, dict[str, Any]] = {422: {"model": Problem, "description": "Names what is wrong."}}
_RAW_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": {}}}}
_SHOWN_FAULTS = 10


def create_app(signature: Signature) -> FastAPI:
    # FastAPI's documentation pages load their scripts from the internet.
    app = FastAPI(title="bloodsig", version=__version__, description=NOTICE, docs_url=None, redoc_url=None)
    app.middleware("http")(guard)
    app.exception_handler(InputError)(_bad_input)
    app.exception_handler(RequestValidationError)(_bad_request)
    app.mount("/static", StaticFiles(packages=[("bloodsig.app", "static")]))
    about = signature.model_dump(include={"verdict", "simulated"})
    html = _page(signature)

    @app.get("/", response_class=HTMLResponse, include_in_schema=False)
    def page() -> str:
        return html

    @app.get("/health")
    def health() -> Health:
        return Health(version=__version__)

    @app.get("/gene_info")
    def gene_info() -> GeneInfo:
        """The panel, with each feature's training statistics, and how well the signature did."""
        return GeneInfo(**signature.model_dump() | {"batches": list(signature.batches)})

    @app.post("/predict", responses=_REFUSED)
    def predict(sample: Sample) -> Answer:
        """Score one sample."""
        ids = [feature.id for feature in signature.features]
        if unknown := [name for name in sample.values if name not in ids]:
            by_symbol = {feature.symbol: f" Use its id, {feature.id!r}." for feature in signature.features}
            hint = by_symbol.get(unknown[0]) or did_you_mean(unknown[0], ids)
            raise InputError(f"{unknown[0]!r} is not a feature of this signature.{hint}")
        values = pd.DataFrame(sample.values, index=[0], dtype=float)
        assessment = signature.assess(values, pd.Series([sample.batch]), scale="log2")
        return Answer(**about, **predictions(assessment)[0])

    @app.post(UPLOAD_PATH, responses=_REFUSED, openapi_extra=_RAW_BODY)
    async def predict_file(request: Request, scale: Scale | None = None) -> FileAnswer:
        """Score an expression table, sent as the body. `scale` defaults to the signature's."""
        assessment, notes = await run_in_threadpool(assess_upload, signature, await request.body(), scale)
        text = io.StringIO()
        write_tsv(prediction_table(signature, assessment), cast(Path, text))
        return FileAnswer.model_validate(
            about | {"predictions": predictions(assessment), "notes": notes, "tsv": text.getvalue()}
        )

    return app


def _page(signature: Signature) -> str:
    templates = Environment(
        loader=PackageLoader("bloodsig.app", ""), autoescape=True, undefined=StrictUndefined
    )
    return templates.get_template("page.html").render(
        signature=signature,
        notice=NOTICE,
        scales=get_args(Scale),
        max_upload=MAX_UPLOAD_BYTES,
        upload=UPLOAD_PATH,
    )


def _bad_input(request: Request, error: InputError) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, 422)


def _bad_request(request: Request, error: RequestValidationError) -> JSONResponse:
    """FastAPI's own answer repeats the input, and fails when that is NaN."""
    faults = []
    for fault in error.errors()[:_SHOWN_FAULTS]:
        field = ".".join(key for key in fault["loc"][1:] if isinstance(key, str)) or "body"
        faults.append(f"{field!r}: {fault['msg']}.")
    return JSONResponse({"detail": " ".join(faults)}, 422)
