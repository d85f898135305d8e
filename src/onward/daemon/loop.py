"""Keeping a home up to date while nobody is asking."""

import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing

import apsw

from onward.agents.registry import agents
from onward.base.errors import EXPECTED, explained
from onward.daemon import demand
from onward.daemon.answering import kept_answering
from onward.daemon.life import Life
from onward.daemon.masks import mask_stored
from onward.daemon.watching import changes
from onward.history.discovery import catch_up, log_folders, read_backlog
from onward.home import diagnostics
from onward.home.caller import Caller
from onward.home.config import SyncSettings
from onward.home.locks import locked
from onward.lessons.library import learn_latest
from onward.recovery import finished

# Work is done in slices this long, so that a request to stop is heard soon.
_SLICE_SECONDS = 2
# Embedding a large home takes hours, and logs must not wait for it.
_SECONDS_WITHOUT_READING = 30
_SECONDS_BETWEEN_LOOKS = 30

Opener = Callable[[], Caller]
Reporter = Callable[[str], None]


def work_off(opened: Opener, stop: threading.Event, report: Reporter) -> None:
    """Do all that is waiting. A failure is reported, and left for the next time."""
    try:
        with closing(finished(opened())) as caller:
            caller.catch_up_seconds = _SLICE_SECONDS
            mask_stored(caller, lambda: not stop.is_set())
            while catch_up(caller) and caller.behind and not stop.is_set():
                pass
            read_backlog(caller, stop.wait)
            learn_latest(caller, lambda: not stop.is_set())
            _embed_backlog(caller, stop, report)
    except EXPECTED as error:
        report(explained(error).message)


def _embed_backlog(caller: Caller, stop: threading.Event, report: Reporter) -> None:
    """On one core, half of the time, and in one process only. It never downloads."""
    from onward.search.semantic.backlog import embed, has_backlog

    caught_up = resumed = time.monotonic()

    def goes_on(_: int) -> bool:
        nonlocal caught_up, resumed
        stop.wait(time.monotonic() - resumed)
        if time.monotonic() - caught_up > _SECONDS_WITHOUT_READING:
            catch_up(caller)
            caught_up = time.monotonic()
        resumed = time.monotonic()
        return not stop.is_set()

    try:
        if not stop.is_set() and has_backlog(caller):
            with locked(caller.home.path, "embed", timeout=0):
                if skipped := embed(caller, goes_on, in_background=True).skipped:
                    report(f"The embedding model refused text in {', '.join(skipped)}.")
    except apsw.BusyError:
        return


def run(
    opened: Opener, stop: threading.Event, tell: Reporter, rescan: float, on_demand: bool
) -> None:
    def report(news: str) -> None:
        diagnostics.logger().info(f"daemon: {news}")
        tell(news)

    with closing(opened()) as caller:
        home = caller.home.path
    if on_demand and not demand.is_allowed(home):
        return
    life = Life(home, on_demand)
    with life.begun(stop, report), kept_answering(home, life.note_use):
        if sys.platform == "linux":
            # Only there does a thread have a priority of its own, which answers do not inherit.
            os.nice(10)
        diagnostics.log_to(home)
        report(f"Keeping {home} up to date.")
        # On threads of their own, so that a slow network holds up no reading of logs.
        for exchange in (_sync, _push):
            given = exchange, opened, stop, report
            threading.Thread(target=_keep_exchanging, args=given, daemon=True).start()
        try:
            was_watching = True
            while not stop.is_set():
                if obstacle := _watch(opened, stop, report, rescan):
                    pause = min(rescan, _SECONDS_BETWEEN_LOOKS)
                    if was_watching:
                        report(f"Cannot watch the logs, so looking every {pause:g} s: {obstacle}")
                    stop.wait(pause)
                was_watching = not obstacle
        except Exception:
            diagnostics.logger().critical("daemon: Stopped by a fault.", exc_info=True)
            raise


def _sync(caller: Caller, _: threading.Event) -> list[str]:
    from onward.sync.cycle import sync

    settings = caller.home.config.sync
    return sync(caller, may_ask=False).warnings if settings.auto and settings.remote else []


def _push(caller: Caller, stop: threading.Event) -> list[str]:
    if not caller.home.config.hub.url:
        return []
    from onward.hub.push import keep_up

    keep_up(caller, lambda: not stop.is_set())
    return caller.warnings


def _keep_exchanging(
    exchange: Callable[[Caller, threading.Event], list[str]],
    opened: Opener,
    stop: threading.Event,
    report: Reporter,
) -> None:
    pause, told = 0.0, list[str]()
    while not stop.wait(pause):
        pause, news = SyncSettings().interval, []
        try:
            with closing(opened()) as caller:
                pause = caller.home.config.sync.interval
                news = exchange(caller, stop)
        except EXPECTED as error:
            news = [explained(error).message]
        for each in news:
            if each not in told:
                report(each)
        told = news


def _watch(opened: Opener, stop: threading.Event, report: Reporter, rescan: float) -> str | None:
    """Until the next rescan, which finds new folders too. Returns what kept it from watching."""
    until = time.monotonic() + rescan
    work_off(opened, stop, report)
    try:
        with closing(opened()) as caller:
            places = {each for agent in agents().values() for each in log_folders(caller, agent)}
        if folders := [folder for folder in places if os.path.isdir(folder)]:
            for _ in changes(folders, stop, rescan):
                if time.monotonic() >= until:
                    return None
                work_off(opened, stop, report)
    except (*EXPECTED, RuntimeError) as error:
        return explained(error).message
    stop.wait(max(0, until - time.monotonic()))
    return None
