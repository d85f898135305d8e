"""Serving the pages on loopback, to a browser or to a window."""

import errno
import socket
import threading
import webbrowser
from contextlib import suppress

import uvicorn

from onward.base.errors import OnwardError
from onward.web import window
from onward.web.app import build
from onward.web.guard import Keys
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


class _Server(uvicorn.Server):
    def __init__(self, settings: uvicorn.Config, keys: Keys) -> None:
        super().__init__(settings)
        self._keys = keys

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Here, since the signal that stops the server then ends the process."""
        self._keys.withdraw_ticket()
        await super().shutdown(sockets)


class Workbench:
    """It accepts connections from the moment that it is made, so its address can be given out."""

    def __init__(self, site: Site, port: int | None) -> None:
        self._socket = _listening(port)
        port, self._keys = self._socket.getsockname()[1], Keys()
        self._start = f"http://127.0.0.1:{port}/?token="
        self.address = self._start + self._keys.token
        settings = uvicorn.Config(
            build(site, port, self._keys),
            log_level="error",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_graceful_shutdown=2,
        )
        self._server = _Server(settings, self._keys)

    def run(self) -> None:
        with self._socket, suppress(KeyboardInterrupt):
            self._server.run([self._socket])

    def open_a_browser(self) -> None:
        # One that runs in the terminal does not return until it is closed.
        address = self._keys.new_ticket(self._start)
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    def run_in_a_window(self) -> None:
        serving = threading.Thread(target=self.run, daemon=True)
        serving.start()
        try:
            window.show(self.address)
        finally:
            self._server.should_exit = True
            serving.join(timeout=5)
