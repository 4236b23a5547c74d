"""The prediction app on a real socket."""

import socket
import threading
from contextlib import contextmanager

import uvicorn

from bloodsig.app.serve import create_app


@contextmanager
def serving(signature, cohort=None, port=0):
    """Gives the app's address."""
    server = uvicorn.Server(uvicorn.Config(create_app(signature, cohort), log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", port)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()
