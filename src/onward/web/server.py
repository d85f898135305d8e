"""Serving the pages on loopback, to a browser or to a window."""

import errno
import secrets
import socket
import threading
from contextlib import suppress

import uvicorn

from onward.base.errors import OnwardError
from onward.web.app import build
from onward.web.visit import Site

USUAL_PORT = 7410


def _listening(port: int | None) -> socket.socket:
    """With no port named, the usual one if it is free."""
    try:
        return socket.create_server(("127.0.0.1", USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listening(0)
        cause = "is in use" if error.errno == errno.EADDRINUSE else "cannot be opened"
        raise OnwardError(
            "port_in_use", f"Port {port} {cause}. `--port 0` picks a free one."
        ) from None


class Workbench:
    """It accepts connections from the moment that it is made, so its address can be given out."""

    def __init__(self, site: Site, port: int | None) -> None:
        self._socket = _listening(port)
        port, token = self._socket.getsockname()[1], secrets.token_urlsafe(24)
        self.address = f"http://127.0.0.1:{port}/?token={token}"
        settings = uvicorn.Config(
            build(site, port, token),
            log_level="error",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_graceful_shutdown=2,
        )
        self._server = uvicorn.Server(settings)

    def run(self) -> None:
        with self._socket, suppress(KeyboardInterrupt):
            self._server.run([self._socket])

    def run_in_a_window(self) -> None:
        import webview

        serving = threading.Thread(target=self.run, daemon=True)
        serving.start()
        webview.settings["ALLOW_DOWNLOADS"] = True
        webview.create_window("Onward", self.address, width=1280, height=840, text_select=True)
        try:
            webview.start()
        except webview.WebViewException as error:
            raise OnwardError("no_window", f"No window could be opened: {error}") from error
        finally:
            self._server.should_exit = True
            serving.join(timeout=5)
