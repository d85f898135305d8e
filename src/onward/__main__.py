"""The `onward` command."""

import gc
import os
import sys

from onward.daemon import client


def _hook(arguments: list[str]) -> None:
    payload = b""
    if "--wait" not in arguments and (file := client.find(arguments)):
        payload, is_whole = client.read_payload()
        if is_whole and client.ask(file, arguments, payload):
            os._exit(0)
    from onward.hooks.main import main as hook

    hook(arguments, payload)


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8" and "utf8" not in sys._xoptions:
        # Agents log paths as UTF-8 whatever the locale, and a folder must match its logs.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # Imports make many objects and no garbage: collecting as often as usual costs a tenth more.
    gc.set_threshold(100_000)
    arguments = sys.argv[1:]
    name_at = 0
    while arguments[name_at:] and arguments[name_at].startswith(("--home", "--project")):
        name_at += 1 if "=" in arguments[name_at] else 2
    name = "".join(arguments[name_at : name_at + 1])
    rest = arguments[name_at + 1 :] + arguments[:name_at]
    if name == "hook" and not {"-h", "--help"} & set(arguments):
        _hook(rest)
    if (
        client.only_reads(name, rest)
        and (file := client.find(rest))
        and client.ask(file, arguments)
    ):
        os._exit(0)
    from onward.base.startup import import_msgspec_alone

    import_msgspec_alone()
    from onward.cli.main import run

    run()


if __name__ == "__main__":
    main()
