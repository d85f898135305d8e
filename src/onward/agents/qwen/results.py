"""The text of a command's result, as the log and a hook both get it."""

import re

_HEADER = re.compile(r"\nDirectory: .*\nOutput: ")
_TRAILER = re.compile(r"\nExit Code: (?:(-?\d{1,10})|\(none\))\nSignal: .*\nProcess Group PGID: ")


def command_outcome(text: str) -> tuple[str, int | None]:
    """The last trailer counts, since a command may print one too. Hooks add text after it."""
    if not (trailers := list(_TRAILER.finditer(text))):
        return text, None
    output, status = text[: trailers[-1].start()], trailers[-1][1]
    if output.startswith("Command: ") and (header := _HEADER.search(output)):
        output = output[header.end() :]
    output = output.removesuffix("\nError: (none)")
    return "" if output == "(empty)" else output, int(status) if status else None
