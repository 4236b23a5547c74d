"""What keeps a local server local: it answers only to its own name and page, and reads only so much."""

from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from fastapi.responses import JSONResponse

HOST = "127.0.0.1"
UPLOAD_PATH = "/predict_file"
MAX_UPLOAD_BYTES = 50_000_000
MAX_JSON_BYTES = 1_000_000

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


async def guard(
    checksum: str, request: Request, answer: Callable[[Request], Awaitable[Response]]
) -> Response:
    """`checksum` is that of the signature being served."""
    refusal = _refusal(request, checksum)
    response = JSONResponse({"detail": refusal[1]}, refusal[0]) if refusal else await answer(request)
    response.headers.update(_HEADERS)
    return response


def _refusal(request: Request, checksum: str) -> tuple[int, str] | None:
    host = request.headers.get("host", "")
    # Another site can point its own name at 127.0.0.1, but cannot make the browser send our name.
    if host.partition(":")[0].lower() not in (HOST, "localhost"):
        return 400, f"The Host header must be {HOST} or localhost."
    if request.headers.get("origin", f"http://{host}") != f"http://{host}":
        return 403, "Requests from other sites are refused."
    if "transfer-encoding" in request.headers:
        return 411, "Send the request with a Content-Length."
    limit = MAX_UPLOAD_BYTES if request.url.path == UPLOAD_PATH else MAX_JSON_BYTES
    if int(request.headers.get("content-length", 0)) > limit:
        return 413, f"The request is over {limit:,} bytes. Use `bloodsig predict` for large tables."
    if request.headers.get("x-signature", checksum) != checksum:
        return 409, "The server now has another signature."
    return None
