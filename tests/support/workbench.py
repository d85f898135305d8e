import re
import subprocess
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

from support.command import ONWARD


class Served:
    def __init__(self, address):
        self.address = address
        parts = urlsplit(address)
        self.port, self.origin = parts.port, f"http://{parts.netloc}"
        self.cookie = self.prefix = ""
        first = self.request(f"/?{parts.query}").getheader("set-cookie")
        self.cookie, self.prefix = first.partition(";")[0], re.search("Path=([^;]+)", first)[1]

    def request(self, path, form=None, prefixed=True, **headers):
        """The response, with `text`. It brings the cookie and the prefix unless told otherwise."""
        path = self.prefix + path.removeprefix(self.prefix) if prefixed else path
        headers = {"Cookie": self.cookie} | {k.replace("_", "-"): v for k, v in headers.items()}
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        body = None if form is None else urlencode(form, doseq=True)
        connection.request("GET" if form is None else "POST", path, body, headers)
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        return response


@contextmanager
def serving(*options, browses=False):
    command = [*ONWARD, "ui", "--port", "0", *([] if browses else ["--no-browser"]), *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, encoding="utf-8", **pipes) as process:
        try:
            yield Served(process.stdout.readline().strip())
        finally:
            process.terminate()
            complaints = process.communicate()[1]
    assert "Traceback" not in complaints, complaints
