"""Whether a command prepares, only looks, or changes files, by the words that say so."""

import re

from onward.shell.parser import Command, program_name


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PREPARES = _words("cd pushd popd export source . set unset echo printf sleep true : pwd exit")
_LOOKS = _words(
    "ls cat head tail sed awk find fd wc nl stat ps grep egrep rg ag diff cmp [ [[ which type file"
    " pgrep lsof tree jq yq sort uniq cut tr xxd od du df less bat man date column tee read"
    " cloc tokei scc"
)
_LOOKING_VERBS = _words(
    "status log logs show view list search get describe inspect help doc info version blame"
    " rev-parse rev-list ls-files ls-remote ls-tree merge-base check-ignore checks"
)
_MOVES = _words("mv cp rm ln patch rsync unzip tar")
_OTHER_HANDLERS = _words(
    "git gh glab jj hg svn mkdir rmdir touch chmod chown open code vim curl wget kill pkill killall"
    " psql mysql sqlite3 createdb dropdb zip"
)
_OTHER_VERBS = _words(
    "install uninstall add remove upgrade update create delete new init start stop restart up down"
    " push pull deploy publish close comment send use switch why import generate"
)
_REWRITES_TREE = _words(
    "checkout switch restore reset stash merge rebase pull apply am cherry-pick revert clean mv rm"
)
MAVEN = ("mvn", "mvnw")
FORMATTER = r"\w+fmt|black|isort|goimports|gofumpt|prettier|clang-format"
_REWRITES = (
    r"(?:\w+[:_-])?(?:fmt|format|fix|tidy|generate|codegen|install|uninstall|upgrade|add|sync)"
    rf"|{FORMATTER}|apply_patch|--(?:fix|write|auto-?correct(?:-all)?)|\w+(?:Apply|Format)|phpcbf"
)
CHECK_OPTIONS = _words("--check --check-only --check-formatted --verify-no-changes")
_ONLY_REPORTS = _words("-l -d -diff --diff --dry-run --help --list-different") | CHECK_OPTIONS
_DESTROYS = (
    r"(?:\w+:)*(?:rm|rmi|down|drop\w*|prune|destroy|delete|reset|flush\w*|truncate|p?kill\w*)"
    r"|--force\S*|-[fD]|push|publish|deploy|apply|(?is:.*\b(?:drop \w+|delete from|truncate) .*)"
)
_SCRIPT_WRITES = r"\.write\w*\(|writeFile|\bopen\([^)\n]{0,200}['\"][wa]b?['\"]"
_ELSEWHERE = r"(?:/private)?/(?:tmp|dev|var/folders)/|\$\{?(?:TMP|tmp)|\d$|-$"


def takes_data(word: str, is_first: bool) -> bool:
    """Whether the words after this one are things to work on, and not a command to run."""
    name = program_name(word) if is_first else word
    return any(
        name in each for each in (_PREPARES - {"."}, _LOOKS, _MOVES, _OTHER_HANDLERS, _OTHER_VERBS)
    ) or (not is_first and name in _LOOKING_VERBS - {"checks"})


def _leading(command: Command) -> list[str]:
    """The words that may name the program and its subcommand, behind any launcher."""
    words, found = command.words, list[str]()
    for at, word in enumerate(words):
        if not (re.match(r"-|\w+=", word) or (at and words[at - 1] in ("-C", "-c", "-m"))):
            found.append(word if found else program_name(word))
    return found[:4]


def name_of(command: Command) -> str:
    """The program and its subcommand, without what they work on."""
    if verb := git_verb(command):
        return f"git {verb}"
    has_verb = not takes_data(command.words[0], is_first=True) or command.program == "gh"
    verb = "".join(command.words[1:2])
    return f"{command.program} {verb}" if has_verb and verb.isalpha() else command.program


def git_verb(command: Command) -> str | None:
    words = _leading(command)
    return words[words.index("git") + 1] if "git" in words[:-1] and not prepares(command) else None


def prepares(command: Command) -> bool:
    return not command.words or command.program in _PREPARES


def looks(command: Command) -> bool:
    if changes_files(command):
        return False
    if command.program == "test" or command.words[:2] == ("command", "-v"):
        return True
    if {"--help", "--version"}.intersection(command.words):
        return True
    if git_verb(command) in ("branch", "remote", "config", "tag", "stash"):
        return True
    return any(word in _LOOKS or word in _LOOKING_VERBS for word in _leading(command)[:3])


def is_unsafe_to_repeat(command: Command) -> bool:
    return any(re.fullmatch(_DESTROYS, word) for word in command.words)


def changes_files(command: Command, line: str = "") -> bool:
    """Whether a check may come out otherwise after it. `line` has its here-document, if any."""
    words, leading = command.words, _leading(command)
    written = [path for operator, path in command.redirections if operator in (">", ">>")]
    if command.program in ("tee", "touch"):
        written += leading[1:]
    if command.program in ("cat", "echo", "printf", "tee", "touch", "jq", "awk", "sed") and any(
        not re.match(_ELSEWHERE, path) and not path.endswith(".log") for path in written
    ):
        return True
    if verb := git_verb(command):
        only_names = {"-b", "-c", "list", "show", "drop", "--staged", "--soft", "--cached"}
        return verb in _REWRITES_TREE and not only_names.intersection(words[words.index(verb) :])
    if {"sed", "perl"}.intersection(leading[:3]):
        return any(re.match(r"-[a-zE0]{0,3}i|--in-place", word) for word in words)
    if command.program in MAVEN:
        return any(word.endswith((":apply", ":format")) for word in words)
    if command.program in _MOVES:
        return not re.match(_ELSEWHERE, words[-1])
    if prepares(command) or command.program in _LOOKS | _OTHER_HANDLERS:
        return False
    has_script = any("<<" in operator for operator, _ in command.redirections)
    if re.search(_SCRIPT_WRITES, line if has_script else " ".join(words)):
        return True
    if "rubocop" in leading and {"-a", "-A"}.intersection(words):
        return True
    options = [word for word in words if word[:2] == "--"]
    return not _ONLY_REPORTS.intersection(words) and any(
        re.fullmatch(_REWRITES, word) for word in leading + options
    )
