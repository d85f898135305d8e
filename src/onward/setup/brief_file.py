"""Laying a long brief out so that any agent's read tool returns all of it."""

import textwrap

# Read tools cut off longer lines, and shells longer output.
_LONGEST_LINE = 1_900
_BYTES_AT_A_TIME = 16_000
_LINES_AT_A_TIME = (250, 200, 150, 100, 75, 50, 30, 20, 10, 5, 2)


def with_short_lines(brief: str) -> str:
    lines = []
    for line in brief.split("\n"):
        indent = "> " if line.startswith(">") else "  "
        lines += [line] if len(line) <= _LONGEST_LINE else _wrapped(line, indent)
    return "\n".join(lines)


def _wrapped(line: str, indent: str) -> list[str]:
    return textwrap.wrap(line, _LONGEST_LINE, subsequent_indent=indent, break_on_hyphens=False)


def lines_at_a_time(brief: str) -> int:
    sizes = [len(line) for line in brief.encode().splitlines(keepends=True)]

    def fits(count: int) -> bool:
        starts = range(0, len(sizes), count)
        return all(sum(sizes[at : at + count]) <= _BYTES_AT_A_TIME for at in starts)

    return next(filter(fits, _LINES_AT_A_TIME), 1)
