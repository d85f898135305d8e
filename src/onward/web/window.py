"""The workbench as a desktop window, through the extra `window`."""

import os
import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from onward.base.errors import OnwardError
from onward.base.extras import how_to_add


def require() -> None:
    if not find_spec("webview"):
        message = f"--window needs more packages. {how_to_add('window')} Or leave --window out."
        raise OnwardError("no_extra", message)
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        raise OnwardError("no_window", "There is no display to open a window on.")


def show(address: str) -> None:
    """Returns once the window is closed."""
    import webview

    # Left to choose, pywebview tries GTK first and prints a traceback.
    uses_qt = sys.platform == "linux" and bool(find_spec("PySide6"))
    webview.settings["ALLOW_DOWNLOADS"] = not uses_qt
    window: Any = webview.create_window("Onward", address, width=1280, height=840, text_select=True)
    if uses_qt:
        window.events.before_show += lambda: _complete_qt_window(window.native)
    try:
        webview.start(gui="qt" if uses_qt else None)
    except webview.WebViewException as error:
        raise OnwardError("no_window", f"No window could be opened: {error}") from error


def _complete_qt_window(native: Any) -> None:
    """pywebview has no keys for going back, and its copying and saving fail in Qt 6."""
    dialog = import_module("PySide6.QtWidgets").QFileDialog

    def save(download: Any) -> None:
        if path := dialog.getSaveFileName(native, "Export", download.suggestedFileName())[0]:
            download.setDownloadDirectory(os.path.dirname(path))
            download.setDownloadFileName(os.path.basename(path))
            download.accept()

    settings = native.profile.settings()
    settings.setAttribute(settings.WebAttribute.JavascriptCanAccessClipboard, True)
    native.profile.downloadRequested.connect(save)
    gui = import_module("PySide6.QtGui")
    gui.QShortcut(gui.QKeySequence("Alt+Left"), native, native.webview.back)
    gui.QShortcut(gui.QKeySequence("Alt+Right"), native, native.webview.forward)
