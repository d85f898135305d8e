import os
import re
import socket
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from support.command import failure, run
from support.workbench import serving


def test_nothing_is_shown_without_the_token(served, onward):
    onward.remember("Money is integer cents")
    for path in ("/", "/memory", "/static/app.js", "/?token=wrong", "/?token=%C3%A9"):
        refused = served.request(path, Cookie="")
        assert (refused.status, "cents" in refused.text) == (401, False)


def test_the_printed_address_leaves_a_cookie_that_scripts_cannot_read(served):
    first = served.request(served.address.removeprefix(served.origin), Cookie="")
    cookie = first.getheader("set-cookie")
    assert first.status == 200
    assert cookie.startswith(served.cookie)
    assert {"HttpOnly", "SameSite=lax"} <= set(cookie.split("; "))


def test_the_browser_is_started_with_a_private_file_that_works_once(repo, user_home, monkeypatch):
    os.mkfifo(given := user_home / "given")
    browser = user_home / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > "{given}"\n')
    browser.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(browser))
    with serving(browses=True) as served:
        file = Path(urlsplit(given.read_text().strip()).path)
        assert file.stat().st_mode & 0o077 == 0
        path = re.search(r'/\?token=[^"]+', file.read_text())[0]
        assert served.request(path, Cookie="").getheader("set-cookie").startswith(served.cookie)
        assert served.request(path, Cookie="").status == 401
        assert not file.exists()


def test_the_cookie_alone_opens_nothing_and_gives_nothing_away(served):
    value = served.cookie.partition("=")[2]
    for path in ("/", "/memory", "/static/app.js", f"/?token={value}", f"/{value}/"):
        refused = served.request(path, prefixed=False)
        assert refused.status == 401
        assert served.prefix not in f"{refused.headers}{refused.text}"


def test_another_local_server_is_sent_no_secret_and_tabs_and_reloads_work(page, served, tmp_path):
    with serving() as other:
        with page.expect_response(f"{other.origin}/") as answer:
            page.evaluate("address => location.assign(address)", f"{other.origin}/")
        headers = answer.value.request.all_headers()
    assert not {"cookie", "referer"} & headers.keys()
    page.context.clear_cookies()
    (tmp_path / "start.html").write_text(
        f'<meta http-equiv="refresh" content="0;url={served.address}">'
    )
    tab = page.context.new_page()
    tab.goto((tmp_path / "start.html").as_uri(), wait_until="commit")
    tab.wait_for_url(f"{served.origin}{served.prefix}/")
    assert tab.reload().status == page.context.new_page().goto(tab.url).status == 200


def test_each_run_has_its_own_token(served):
    with serving() as other:
        stolen = f"onward-{other.port}={served.cookie.partition('=')[2]}"
        assert other.request("/", Cookie=stolen).status == 401


def test_other_hosts_and_sites_are_refused_even_with_the_cookie(served, onward):
    for headers in (
        {"Host": f"rebound.example:{served.port}"},
        {"Origin": "http://other.example"},
        {"Origin": f"http://127.0.0.1:{served.port + 1}"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "same-site"},
    ):
        assert served.request("/memory/new", {"content": "Planted"}, **headers).status == 403
        assert served.request("/memory", **headers).status == 403
    assert onward.memories().items == []
    assert served.request("/memory/new", {"content": "Mine"}, Origin=served.origin).status == 303


def test_every_answer_forbids_inline_and_remote_content(served):
    for path in ("/", "/nowhere", "/static/base.css"):
        policy = served.request(path).getheader("content-security-policy")
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy


def test_read_only_offers_no_change_and_makes_none(onward):
    memory = onward.remember("Money is integer cents")
    with serving("--read-only") as served:
        assert served.request(f"/memory/{memory.ref}", {"action": "forget"}).status == 403
        assert "Forget" not in served.request(f"/memory/{memory.ref}").text
        assert served.request("/memory/new").status == 403
    assert onward.memory(memory.ref).status == "active"


def test_it_listens_on_one_loopback_address_only(served):
    with pytest.raises(OSError):
        socket.create_connection(("127.0.0.2", served.port), timeout=2)


def test_a_port_in_use_and_a_missing_window_are_explained(served):
    assert "is in use" in run("ui", "--port", served.port, "--no-browser", status=1).stderr
    assert run("ui", "--window", status=1).stdout == ""
    assert failure("ui", "--port", "70000", status=2)["code"] == "invalid_argument"
