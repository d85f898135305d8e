"""The errors in a command's output, each in a form by which it is known when it comes again.

Hooks ask `may_hold_error` after every command, so this imports nothing and compiles late.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

Sort = Literal["missing", "cause", "format", "rule", "slip", "hint"]
"""Something absent, such as a module; any other stated cause; unformatted code; a linter's rule;
what a compiler or an assertion says of the code; a complaint that is not marked as an error."""
_RANKS: dict[Sort, int] = {"missing": 0, "cause": 1, "slip": 2, "rule": 2, "format": 2, "hint": 3}

_COMPLAINT = (
    r"cannot|can't|could ?n[o']t|unable to|not found|no such|refused|denied|missing|unknown"
    r"|unrecogni[sz]ed|undefined|unresolved|invalid|not (?:set|defined|installed|running|trusted)"
    r"|(?:does ?n[o']t|do not) (?:exist|match)|is required|must be|out of (?:date|sync)|outdated"
    r"|stale|pending|timed out|already (?:in use|exists)|unsupported|mismatch|are ignored|needs to"
    r"|no required|no rule to|no module|not up.to.date|requires"
)
_ALARM = (
    rf"err(?:or|!)|fail|fatal|panic|exception|abort|offen[cs]e|reformat|formatt|violation|diff in"
    rf"|style issues|[×✗✖]"
    rf"|\.\w+:\d+:|{_COMPLAINT}"
)
_SCANNED = 60_000
_MOST_LINES = 400

_NAME = r"[`'\"‘]?([^\s`'\"‘’,;]+?)[`'\"’]?[.:]?(?:[\s,;]|$)"
# Each needs a fix of its own, so here the name is the error.
_MISSING = {
    "module": rf"(?:No module named|(?:find|resolve) (?:module|package|import|crate for|gem)"
    rf"|Can't resolve|cannot load such file --|provides package|could not import"
    rf"|unresolved import|undeclared crate or module|unlinked crate|(?:ClassNotFoundException"
    rf"|NoClassDefFoundError):|find artifact|(?:cannot find|not found for) -l) ?{_NAME}"
    r"|package ([\w.]+) does not exist|([\w/+-]+\.h\w*)'?(?:: No such file| file not found)",
    "entry": r"missing (go\.sum) entry",
    "program": rf"command not found: {_NAME}|([\w.+-]+): (?:command )?not found$"
    r"|\"([\w.+-]+)\": executable file not found|spawn (\S+) ENOENT|'(\S+)' is not recognized as",
}
_PLACE = r"(?:\S+\.\w{1,6}(?::\d+(?::\d+)?|\(\d+,\d+\)|:\[\d+,\d+\])(?::in [`'][^']*')?)"
_RULE = (
    rf"{_PLACE} (lint/[\w/]+)|^(?:{_PLACE}: )?([A-Z]{{1,5}}\d{{3,4}}):? (?:\[\*\] )?\S"
    r"|^\d+:\d+ +(?:error|warning):? .*  ([\w@/-]+)$"
    r"|\.go:\d+(?::\d+)?: .* \(((?!typecheck)[a-z]\w+)\)$"
    r"|:\d+: [CWEFR]: (?:\[\w+\] )?(\w+/[\w/]+):|rust-clippy/\S+#(\w+)"
    r"|\[-Werror[=,](?:-W)?([\w-]+)\]"
    r"|\.java:\S+ .* \[([A-Z]\w+)\]$|\.java:\S+ \(\w+\) (\w+):"
)
_UNFORMATTED = (
    r"(?i)formatter would have|would (?:be )?reformat|code style issues|^Diff in |format violations"
    r"|is not (?:properly formatted|`?go\w+`?-ed)|clang-formatted|incorrectly sorted"
    r"|files? (?:are|is) not formatted|needs? formatting|imports and exports are not sorted"
)
_LABEL = (
    r"(?:\[?\d[\d:.TZ/, +-]{7,}\]? ?|E {2,}|\[(?:ERROR|FATAL|error)\] |npm (?:ERR!|error) |[×✗✖] "
    r"|Caused by: |Exception in thread \S+ |Uncaught |(?:\w+ )?(?:ERROR|FATAL):? +(?!\S+::)"
    r"|(?i:(?:fatal )?error|fatal|panic)(?:: +| - )|(?:FAILED|ERROR) \S+ - "
    r"|Failed to execute goal .*? on project \S+: |thread .* panicked at \S+:)"
)
_TASK_LABEL = (
    r"(?m)^(?:\[(?!warn|info|debug|error)[a-z][\w:-]*\] |[\w@/-]+:(?:test|lint|build)[\w-]*: )"
)
_EXCEPTION = r"(?:\w+(?:\.|::))*(\w*(?:Error|Exception)|\w+::\w+|\w+(?:Exist|Configured|Found))"
_IS_SLIP = (
    r"(?i)assert|\bexpect|\bwant\b|\bgot\b|^(?:Type|Name|Attribute|Syntax|Indentation|Reference"
    r"|Index|NoMethod|Argument|UnboundLocal|ZeroDivision|Import|NotImplemented|NullPointer|Key)"
    r"(?:Error|Exception)|runtime error:|not (?:yet )?implemented"
)
_ASSERTS = r"(?i)assert|\bexpect|\bwant\b|\bgot\b"
_TEST = (
    r"(?:--- FAIL: |(?:FAILED|ERROR) \S+::|\(fail\) |(?:FAIL|ERROR): (?=\w+ \()|[●✕] (?!Test suite"
    r"|Console)|FAIL +\S+ > "
    r"|not ok \d+ (?:- )?|_{3,} (?:\w+\.)?(?=test)|---- (?=\S+ stdout)|\d+\) |thread ')"
    r"(.+?)(?: - | \(| \[| _{3}| stdout|'.* panicked|$)"
)
# What is said of any failure, and lines of code, stack frames and passing tests.
_BOILERPLATE = (
    r"(?i)exit(?:ed)?(?: with)?(?: non-zero)? (?:code|status)|^\W*\d+ (?:\w+ )?(?:err|fail|pass"
    r"|prob)"
    r"|\b(?:tests?|task|build|script|command|recipe|suite|job|checks?"
    r"|target)\b(?: \S+)? failed\W*(?:$|to run|with|in \d)"
    r"|^(?:found|tests?( run| suites| files)?:?) +\d|were emitted|could not compile|aborting due"
    r"|\*\*\* \[|^(?:FAIL|ok|PASS)\b|for more information|complete log|re-?run |stack ?trace"
    r"|^(?:warning|warn|note|help|hint|info|debug|usage)\b|^\[(?:warn|info|debug)|\w+Warning:"
    r"|^(?:[>$+|│#✓✔=-]|\d+ +(?:\d+ +)?[|│]|i |at |from |File \"|\(pass\)|raise |throw |return "
    r"|if )"
    r"|other declaration of|^(?:assert |except |def |import |self\.)|compilation (?:failure|error"
    r"|terminated)|lifecycle"
    r"|^failed at the|not a problem with npm|^please refer|^execution failed for task"
    r"|^(?:an )?error occurred while loading"
    r"|^(?:code|path|errno|syscall|command|workspace|location) \S+$"
    r"|\bPASSED\b"
    r"|during handling|ld returned|linker command|too many errors|while importing"
)
_FILLING = """a an the to of in is not be at for on error errors exception failed failure fail test
    tests assert assertion assertionerror assertionfailederror expect expected received got want but
    true false none null nil undefined left right equal tobe toequal _ there are were was this with
    something went wrong failures failing see above below more details suite run script command
    occurred report please an some one or"""
_FILLER = frozenset(_FILLING.split())
_LONG = 6
_BEFORE_A_NAME = ("for", "of", "in", "from", "user", "named", "project", "tenant", "table")
# A port says nothing, unless it says which service is down.
_SERVICES = r"\b(?:5432|3306|6379|27017|9200|5672|9092|11211)\b"
_VARYING = (
    r"\w+://\S+|(?<![\w.])(?:[A-Za-z]:)?[\w.@~-]*(?:[/\\][\w.@~+-]+)+[/\\]?(?::\d+)*|\blocalhost\b"
    r"|\b[0-9a-f]{7,}(?:-[0-9a-f-]{27})?\b|\b(?!(?:TS|E|CS)\d{4}\b)(?:[\w-]*\d[\w-]*\d[\w-]*"
    r"|\w*\d+[a-z]\w*|\d+)\b"
)
_NAMED = (
    r"(?<!\w)[`'\"‘]([^`'\"‘’]{1,200})[`'\"’]|(?:no such \w+:|column named"
    r"|\btable(?= \w+ has)) ([\w.]+)"
    r"|\b((?![A-Z\d_]+\b)\w+(?:(?:[._]|::)\w+)+|[a-z]+[A-Z]\w*)"
)


class Error(NamedTuple):
    line: str
    """As it is shown."""
    sort: Sort
    shape: str
    """Its words, without places, numbers and names."""
    names: tuple[str, ...] = ()
    test: str = ""
    """The test that failed with it, where it says too little by itself."""
    service: str = ""


def may_hold_error(output: str) -> bool:
    return bool(re.search(_ALARM, _ends(output).lower()))


def _ends(output: str) -> str:
    half = _SCANNED // 2
    return output if len(output) <= _SCANNED else f"{output[:half]}\n{output[-half:]}"


def errors_in(output: str) -> list[Error]:
    """Each once, the most telling first."""
    plain = re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", _ends(output))
    plain = re.sub(_TASK_LABEL, "", plain)
    lines = [line[:400].strip() for line in plain.splitlines() if line.strip()]
    found: dict[object, Error] = {}
    for each in _errors(lines):
        found.setdefault(each[2:], each)
    tests = (re.match(_TEST, line) for line in lines if not line[0].isdigit())
    if not found and (test := next(filter(None, tests), None)):
        return [Error(f"{test[1]} failed", "slip", "failed", (test[1],), test[1])]
    return sorted(found.values(), key=lambda each: _RANKS[each.sort])


def described(text: str) -> Error | None:
    """A line that a person says is an error, whether or not it looks like one."""
    return _stated(text.strip()[:400], True, "")


def _errors(lines: list[str]) -> Iterator[Error]:
    worth_reading = re.compile(rf"{_ALARM}|clippy|^e  |^[a-z]{{1,5}}\d{{3}}|^\d+:\d|assert|expect")
    tests = {at: it[1] for at, line in enumerate(lines) if (it := re.match(_TEST, line))}
    seen = set[str]()
    for at, line in enumerate(lines):
        before = lines[at - 1] if at else ""
        is_announced = bool(
            re.search(
                r"panicked at \S+:$|^Caused by:$|^Execution failed for task|^\S+(?:Error|::\w+):$",
                before,
            )
        )
        line = line.removeprefix("> ") if is_announced else line
        if line in seen or not (is_announced or worth_reading.search(line.lower()) or "━" in line):
            continue
        seen.add(line)
        if len(seen) > _MOST_LINES:
            return
        if unformatted := re.search(_UNFORMATTED, line):
            shape = unformatted[0].lower().replace(" be ", " ").strip()
            yield Error(_shown(line), "format", shape)
        elif rule := re.search(_RULE, line):
            yield _broken_rule(next(filter(None, rule.groups())), lines, at)
        elif (at in tests and " - " not in line) or _belongs_to_rule(lines, at):
            continue
        elif error := _stated(line, is_announced, _test_near(tests, lines, at)):
            yield error


def _broken_rule(name: str, lines: list[str], at: int) -> Error:
    line = lines[at]
    if "━" in line:
        line = "".join(lines[at + 1 : at + 2])
    elif "rust-clippy" in line:
        line = next((it for it in lines[at::-1] if re.match("error|warning", it)), "")
    line = re.sub(r"^\d+:\d+ +\w+:? +|^[CWEFR]: |^! |\[(?:\*|Correctable)\] ", "", _shown(line))
    if name == "staticcheck" and (code := re.match(r"[A-Z]+\d+", line)):
        name = code[0]
    return Error(line if name in line else f"{line} ({name})", "rule", name)


def _belongs_to_rule(lines: list[str], at: int) -> bool:
    """Biome names the rule on the line before its message, and Clippy some lines after."""
    if at and "━" in lines[at - 1] and lines[at][:1] in "×!":
        return bool(re.search(_RULE, lines[at - 1]))
    for line in lines[at + 1 : at + 25] if lines[at].startswith("error: ") else ():
        if "rust-clippy" in line or re.match("error|warning", line):
            return "rust-clippy" in line
    return False


def _test_near(tests: dict[int, str], lines: list[str], at: int) -> str:
    """Bun names a test after its error, and the others before."""
    after = next((n for n in tests if n > at and lines[n].startswith("(fail)")), None)
    before = max((n for n in tests if n <= at), default=None)
    return tests.get(after or (before if before is not None else min(tests, default=-1)), "")


def _shown(line: str) -> str:
    bare = re.sub(
        rf"^(?:{_LABEL}|\[warn\] |{_PLACE}(?::| -)? +|\w*sh:(?: line)? ?\d*:? )+", "", line
    )
    return " ".join(bare.removesuffix("-> [Help 1]").split())


def _stated(line: str, is_announced: bool, test: str) -> Error | None:
    text = _shown(line)
    is_labelled = is_announced or bool(
        re.match(rf"(?:\S+:? )?{_LABEL}(?<![\d\] ] )|{_LABEL}(?<!\d )", line)
    )
    is_said_by_test = re.match(r"E +assert |\S+_test\.go:\d+: (?!exit)", line)
    if not is_said_by_test and re.search(_BOILERPLATE, text):
        return None
    for family, pattern in _MISSING.items():
        if missing := re.search(pattern, text):
            name = next(filter(None, missing.groups())).replace("\\", "/")
            name = name.rpartition("/")[2] if re.match(r"[./]|\w:/", name) else name
            return Error(text, "missing", f"missing {family} {name.lower()}")
    exception = re.match(rf"{_EXCEPTION}(?: \[\w+\])?(?::|$)", text) or re.search(
        rf" \({_EXCEPTION}\)$", text
    )
    is_placed = bool(re.match(rf"(?:\[ERROR\] |e: )?{_PLACE}(?::| -)? |error\[\w+\]", line))
    if not (exception or is_labelled or is_placed or re.search(_COMPLAINT, text.lower())):
        return None
    if exception and not exception.start():
        message = exception[1] + text[exception.end(1) :]
    else:
        message = text
    # A Go test reports with a line and no column, and a compiler with both.
    is_compiler = is_placed and not exception and not re.match(r"\S+_test\.go:\d+: ", line)
    is_setting = re.search(r"KeyError: '[A-Z_]{4,}'", text)
    sort: Sort = "cause" if exception or is_labelled or is_placed else "hint"
    if is_compiler or (re.search(_IS_SLIP, message) and not is_setting):
        sort = "slip"
    asserts = not is_compiler and bool(re.search(_ASSERTS, message))
    shape, names = _masked(re.sub(r"^error:? ?", "", message), keeps_numbers=asserts)
    is_vague = len({it for it in (*shape.split(), *names) if not it.isdigit()} - _FILLER) < 2
    if is_vague and not (test and (asserts or exception)):
        return None
    test = test if is_vague or asserts else ""
    if is_vague:
        names = (*names, test)
    service = re.search(_SERVICES, text)
    text = re.sub(r"^error (?=\w+\d:)", "", text)
    shown = f"{test}: {text}" if test else text
    return Error(shown, sort, shape, names, test, service[0] if service else "")


def _masked(message: str, keeps_numbers: bool) -> tuple[str, tuple[str, ...]]:
    """Words in capitals are settings and codes, and stay."""
    names: list[str] = []
    if re.search(r"(?i)no such file|ENOENT|FileNotFound|not found|does not exist", message):
        # Which file is missing matters, but not where it was looked for.
        message = re.sub(r"[`'\"]?(?:[\w.@~:-]*[/\\])+([\w.-]*\w)[`'\"]?", r"'\1'", message)

    def vary(found: re.Match[str]) -> str:
        is_setting = re.fullmatch(r"[A-Z][A-Z\d]*(?:_[A-Z\d]+)+", found[0])
        is_status = re.search(r"(?i)(?:http|status|code):? $", message[: found.start()])
        is_kept = found[0].isdigit() and len(found[0]) < 5 and (keeps_numbers or is_status)
        return found[0] if is_setting or is_kept else "#"

    def name(found: re.Match[str]) -> str:
        said = next(filter(None, found.groups()))
        if re.fullmatch(r"[A-Z][A-Z\d_]{2,}", said):
            return found[0]
        names.extend(re.findall(r"\w+", said))
        return found[0].replace(said, " _ " if re.search(r"\w", said) else "#")

    masked = re.sub(_NAMED, name, re.sub(_VARYING, vary, message))
    return " ".join(re.findall(r"\w+", masked.lower())), tuple(names)


def differs_by_a_name(one: str, other: str) -> bool:
    """Whether they are long and alike, but for a plain word where a name would stand."""
    ours, theirs = one.split(), other.split()
    if not len(ours) == len(theirs) >= _LONG:
        return False
    unlike = [at for at in range(len(ours)) if ours[at] != theirs[at]]
    return len(unlike) == 1 and all(
        at and ours[at - 1] in _BEFORE_A_NAME and f"{ours[at]}{theirs[at]}".isalpha()
        for at in unlike
    )


def is_same_shape(one: str, other: str) -> bool:
    """An error is often handed up with a few more words before it."""
    short, long = sorted((one, other), key=len)
    return one == other or (
        f" {long}".endswith(f" {short}") and len(set(short.split()) - _FILLER) >= 3
    )
