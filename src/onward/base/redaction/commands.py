"""Passwords that a command takes by position or under a one-letter option."""

import re
from collections.abc import Iterator

from onward.base.redaction import values
from onward.base.redaction.syntax import QUOTE, SPACE, value_at
from onward.base.redaction.values import Found

_LOOK_BACK = 800
_OPTION = (
    rf"-(?<=[\s\"']-)(?:[sSLfkvi]{{0,4}}(u)|([pPawUk])|-(?:proxy-)?(user|auth)\b)(=|{SPACE}|\", ?)?"
)
# The programs for which an option gives the password.
_PROGRAMS = {
    "p": r" login |sshpass|mysql|mariadb|mongo|\b7za? |\brar |cqlsh|cypher-shell|keychain",
    "P": r"sqlcmd|\bbcp |\bosql|\btsql|zip |ipmitool|mosquitto_|ssh-keygen|security import",
    "a": r"redis-|valkey-|keydb-",
    "w": r"ldap[a-z]{3,6} |-password ",
    "k": r"openssl (?:enc|aes)|security |nuget ",
}
_WORD = r"[^\s|;&]{1,200}"
_ARGUMENT = r"[^,()\n]{1,200}, ?"
_USER = rf"(?:{QUOTE}[^\"'\\\n]{{1,100}}+{QUOTE}|\w{{1,30}})"
_THEN_TEXT = rf" ?(?={QUOTE})"
# What leads up to the password, with a word that must be there. A literal start is far faster.
_POSITIONS = (
    ("htpasswd", rf"htpasswd -\w{{0,3}}b\w{{0,3}} (?:-\w )?(?:[./]{_WORD} )?{_WORD} "),
    ("rabbitmqctl", rf"rabbitmqctl (?:add_user|change_password) {_WORD} "),
    ("net user", rf"net user {_WORD} "),
    ("SecureString", r"ConvertTo-SecureString (?:-String )?"),
    ("chpasswd", r"echo [\"']?\w{1,40}:(?=[^\n|]{1,200}\| ?(?:sudo )?chpasswd)"),
    ("sudo -S", r"echo (?=[^\n|]{1,200}\| ?sudo -S)"),
    ("-stdin", r"(?:echo|printf) (?:-n )?(?=[^\n|]{1,200}\|[^\n|]{1,200}-stdin)"),
    ("pass:", r"-pass(?:in|out|word)? pass:"),
    ("AUTH ", r"AUTH (?:default )?"),
    ("vault ", r"vault (?:login|operator unseal) "),
    ("onnect", rf"onnect(?<=[cC]onnect)(?:ion)?\({_ARGUMENT}{QUOTE}\w{{1,40}}{QUOTE},{_THEN_TEXT}"),
    ("reds", r"reds(?<=[cC]reds)(?: are|:| =)? [\"'`]?[\w.@-]{1,60}[:/]"),
    ("redentials", r"redentials(?: are|:| =)? [\"'`]?[\w.@-]{1,60}[:/]"),
    ("ssh-keygen", r"ssh-keygen [^\n]{0,200}?-N "),
    ("mc alias", rf"mc alias set {_WORD} {_WORD} {_WORD} "),
    ("freerdp", r"freerdp[^\n]{0,200}? /p:"),
    ("jwt.", rf"jwt\.(?:sign|verify|encode|decode)\([^,\n]{{1,200}},{_THEN_TEXT}"),
    ("WiFi.", rf"WiFi\.begin\([^,\n]{{1,200}},{_THEN_TEXT}"),
    *((word, rf"{word}[\"']?(?:=|: ?| )[\"']?\w{{1,40}}:(?!/)") for word in ("auth", "AUTH")),
    ("_AUTH", r"_AUTH(?:=|: )[\"']?\w{1,40}/"),
    ("sqlplus", r"sqlplus (?:-\w )?\w{1,40}/"),
    *(
        (call, rf"{call}\w{{0,12}} ?=? ?\({_USER},{_THEN_TEXT}")
        for call in ("login", "auth", "Auth", "Credential")
    ),
    *(
        (word, rf"{word}(?: (?:as|with|is)|:) {_WORD} / ")
        for word in ("log in", "ogin", "redentials")
    ),
)
HINTS = frozenset(hint for hint, _ in _POSITIONS)


def _command_before(text: str, at: int) -> str:
    joined = re.sub(r"[\\`^] ?\r?\n", " ", text[max(0, at - _LOOK_BACK) : at])
    return re.split(r"\n|&&|; | \| ", joined)[-1]


def _options(text: str) -> Iterator[Found]:
    for option in re.finditer(_OPTION, text):
        letter, is_joined = option[1] or option[2] or "u", not option[4]
        if not (found := value_at(text, option.end(), True)) or (is_joined and letter not in "pPu"):
            continue
        (start, end), _ = found
        value, command = text[start:end], _command_before(text, option.start())
        if re.search(_PROGRAMS.get(letter, "(?!)"), command):
            # For MySQL, the word after a bare `-p` is the database.
            is_database = not is_joined and re.search("mysql|mariadb", command)
            is_sure = re.search(r"sshpass $|docker login|redis-cli|mysql", command)
            is_secret = values.is_chosen(value) or (
                is_sure and values.is_password(value, True, True)
            )
            if is_secret and not is_database and not re.fullmatch(r"--?[a-z-]+", value):
                yield (start, end), "password-option"
        elif letter in "uUa" and (user := re.match(r"[\w.@\\$-]{0,100}[:%](?!//)", value)):
            password = value[user.end() :]
            if values.is_chosen(password) or (
                "curl" in command and values.is_password(password, True, True)
            ):
                yield (start + user.end(), end), "password-option"
        elif letter in "pP" and _follows_a_user(command) and values.is_odd(value):
            yield (start, end), "password-option"


def _follows_a_user(command: str) -> bool:
    return bool(re.search(r" (?:-[uU]|--user\w*) \S+ $", command))


def find(text: str, hints: set[str]) -> Iterator[Found]:
    if "-" in text and (" -" in text or '"-' in text):
        yield from _options(text)
    for hint, pattern in () if hints.isdisjoint(HINTS) else _POSITIONS:
        for lead in re.finditer(pattern, text) if hint in hints and hint in text else ():
            found = value_at(text, lead.end(), True)
            if found and values.is_chosen(text[slice(*found[0])]):
                yield found[0], "password-argument"
