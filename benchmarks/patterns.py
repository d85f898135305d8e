"""Whether any regular expression or scanning loop takes more than linear time on hostile text.

Run as `python -m benchmarks.patterns [WORD]`, on POSIX. It exits with 1 if one does.
Each is timed at n and 8n characters, so a ratio near 8 is linear and one near 64 is quadratic.
"""

import argparse
import gc
import math
import signal
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from benchmarks.expressions import Expression, expressions, hostile_shapes
from benchmarks.loops import loops
from benchmarks.scratch import scratch_home

SIZE = 4_000
LOOP_SIZE = 100_000
MOST_RATIO = 20
# Below this, the clock and the caches decide the ratio.
LEAST_SECONDS = 0.004
BUSY_TIMEOUT_SECONDS = 2


class Result(NamedTuple):
    name: str
    shape: str
    size: int
    small: float
    large: float

    @property
    def is_superlinear(self) -> bool:
        return self.large > max(LEAST_SECONDS, MOST_RATIO * self.small) or self.large == math.inf


def seconds(work: Callable[[], object]) -> float:
    """Of this process's own CPU time. Infinite once timeout runs out."""
    start = time.process_time()
    try:
        signal.setitimer(signal.ITIMER_REAL, BUSY_TIMEOUT_SECONDS * 3)
        work()
    except TimeoutError:
        return math.inf
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    return time.process_time() - start


def measured(name: str, shape: str, size: int, work_at: Callable[[int], Callable]) -> Result:
    """A bad ratio is measured again, since noise only adds time."""
    small, large = work_at(size), work_at(8 * size)
    result = Result(name, shape, 8 * size, seconds(small), seconds(large))
    for _ in range(2):
        if result.is_superlinear and result.large < BUSY_TIMEOUT_SECONDS / 4:
            result = result._replace(large=min(result.large, seconds(large)))
    return result


def worst_for(expression: Expression) -> Result:
    def work_at(shape: tuple[str, str, str], size: int) -> Callable[[], None]:
        start, piece, end = shape
        return partial(expression.run, start + piece * (size // len(piece)) + end)

    name = f"{expression.place} {expression.pattern.pattern!a:.70}"
    timed = []
    for shape in hostile_shapes(expression.pattern):
        timed.append((seconds(work_at(shape, SIZE // 4)), shape))
        if timed[-1][0] > 0.05:
            break
    results = []
    for _, shape in sorted(timed, reverse=True)[:6]:
        results.append(measured(name, ascii(shape), SIZE, partial(work_at, shape)))
        if results[-1].is_superlinear:
            break
    return max(results, key=lambda each: (each.is_superlinear, each.large))


def results(word: str) -> Iterator[Result]:
    for expression in expressions():
        if word in expression.place:
            yield worst_for(expression)
    with scratch_home() as home:
        for name, work_at in loops(home).items():
            if word in name:
                yield measured(name, "", LOOP_SIZE, work_at)


def _give_up(*_: object) -> None:
    raise TimeoutError


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("word", nargs="?", default="", help="only what has this in its name")
    signal.signal(signal.SIGALRM, _give_up)
    gc.disable()
    found = list(results(parser.parse_args().word))
    bad = [each for each in found if each.is_superlinear]
    slowest = sorted(set(found) - set(bad), key=lambda each: -each.large / each.size)[:10]
    print("ratio  µs/char  what, and the slowest text for it")
    for each in bad + slowest:
        ratio, cost = each.large / max(each.small, 1e-7), 1e6 * each.large / each.size
        print(f"{ratio:5.0f} {cost:8.2f} {'!' if each in bad else ' '}{each.name} {each.shape:.70}")
    print(f"{len(found)} measured, {len(bad)} superlinear")
    sys.exit(bool(bad))


if __name__ == "__main__":
    main()
