"""With the real model. `ONWARD_TEST_MODEL=1` turns this on."""

import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.command import ask, failure
from support.logs import ClaudeLog

# Taken before the scratch environment drops them.
FOR_DOWNLOADS = {"HF_HUB_OFFLINE": "0"} | {
    name: value
    for name, value in os.environ.items()
    if name.upper().startswith(("HF_HUB_", "HF_ENDPOINT", "SSL_CERT_", "HTTPS_PROXY"))
}


@pytest.mark.skipif(not os.environ.get("ONWARD_TEST_MODEL"), reason="it downloads the model")
def test_the_model_is_fetched_by_setup_and_then_works_offline_from_any_folder(repo, user_home):
    log = ClaudeLog(repo)
    log.turn(
        "Customers get billed twice for one order", "The webhook is retried, so I made it safe"
    )
    hashes = " ".join(f"{7**power:x}"[:12] for power in range(20, 65))
    log.turn(f"{hashes} and then the printer ran out of ink and jammed", "Noted, thank you")
    log.turn("Make the sidebar collapse on phones", "It now folds away below 600 pixels")
    assert ask("setup", "--yes", "--no-model")["model_fetched"] is False
    assert ask("setup", "--yes", env=FOR_DOWNLOADS)["model_fetched"] is True
    assert {path.name for path in user_home.iterdir()} <= {
        ".onward",
        ".claude",
        ".claude.json",
        "code",
    }

    def snippets(query):
        return [hit["snippet"] for hit in ask("search", query)["items"]]

    assert snippets("duplicate payments")[0] == "Customers get billed twice for one order"
    assert len(snippets("toner cartridge empty, paper stuck")) == 1
    assert snippets("recipe for lentil soup") == []
    shutil.move(next((user_home / ".onward/models").iterdir()), user_home / "mine")
    (user_home / ".onward/config.toml").write_text('[embedding]\nmodel = "~/mine"')
    assert ask("embed")["downloaded"] is False
    assert snippets("mobile navigation menu")[0] == "Make the sidebar collapse on phones"


def test_a_download_that_fails_stops_embed_but_not_setup(repo):
    assert failure("embed")["code"] == "download_failed"
    assert ask("setup", "--yes")["model_fetched"] is False


class TamperedHub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.paths.append(self.path)
        self.send_response(200)
        for header in (("X-Repo-Commit", "0" * 40), ("ETag", '"1"'), ("Content-Length", "2")):
            self.send_header(*header)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"{}")

    def log_message(self, *_):
        pass


def test_one_revision_is_asked_for_and_other_bytes_are_not_kept(repo, user_home):
    with ThreadingHTTPServer(("127.0.0.1", 0), TamperedHub) as hub:
        hub.paths = []
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        env = {"HF_HUB_OFFLINE": "0", "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
        error = failure("embed", env=env)
        hub.shutdown()
    assert error["code"] == "download_failed" and "wrong checksum" in error["message"]
    assert {len(path.split("/")[4]) for path in hub.paths if "/resolve/" in path} == {40}
    assert list((user_home / ".onward/models").iterdir()) == []


def test_without_a_connection_the_cause_is_named(repo):
    error = failure("embed", env={"HF_HUB_OFFLINE": "1"})
    assert error["message"].endswith("because Hugging Face could not be reached.")
