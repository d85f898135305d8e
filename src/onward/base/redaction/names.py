"""What a name says about its value, judged by its words wherever they stand in it."""

import re
from enum import IntEnum
from functools import lru_cache


class Kind(IntEnum):
    """The higher it is, the less the value has to look like a credential."""

    NONE = 0
    HINT = 1
    KEY = 2
    PASSWORD = 3


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_LATIN_PASSWORDS = ("kennwort", "wachtwoord", "senha", "contrasena", "parola", "salasana", "heslo")
_OTHER_PASSWORDS = (
    *("парол", "contraseña", "hasło", "lösenord", "şifre", "jelszó", "mật khẩu", "κωδικός"),
    *("密码", "密碼", "口令", "パスワード", "비밀번호", "암호", "كلمة المرور", "סיסמה", "पासवर्ड"),
)
_OTHER_KEYS = ("токен", "ключ", "секрет", "密钥", "令牌", "トークン", "キー", "토큰", "schlüssel")
HINTS = _words("pass pw psk psw secret token key auth cred sig _pat salt hmac appid").union(
    ["clave"], _LATIN_PASSWORDS, _OTHER_PASSWORDS, _OTHER_KEYS
)
"""One of these is in every name that is not of the kind `NONE`."""

_PASSWORD = (
    r"[a-z]*(?:password|passwd|passphrase|passwort)s?|passcode|passe|pwd?|psw|psk|clave"
    r"|(?:db|pg|ssh|store|key|require|admin|root|user|smtp|mail|ftp|bind)?(?:pass|pw)|masterauth"
)
_KEY = r"[a-z]*(?:secret|token)|(?:api|access|secret|auth|app|private|master|license|preshared)key"
_HINT = _words(
    """key keys auth authorization credential credentials cred creds sig signature pat salt hmac
    appid"""
)
_KEY_KINDS = _words(
    """api access secret private auth signing encryption master account license licence app client
    service subscription admin deploy shared session role consumer unseal recovery"""
)
_NO_CREDENTIAL = _words(
    """public pub publishable cache sort primary foreign partition idempotency object row storage
    translation map hash index lookup dedupe routing host page next continuation sync cancel
    cancellation pad eos bos unk sep cls mask start end stop design max min num has is per
    gpg s3 query state item node first second last render compiler commit progress"""
)
# Before it, these make it the name of a page, a button or an action.
_ACTIONS = _words("reset forgot change show hide toggle enter invalid wrong missing")
# After the telling word, these say which one it is...
_WHICH = _words(
    """prod production dev development staging stage test live local qa uat ci old new current
    previous value val data base b plain plaintext raw str string hex admin root user db default
    primary secondary backup readonly ro rw confirm confirmation override wo v"""
)
# ...and these that the value is only about it.
_ABOUT = _words(
    """file filename path dir name names id ids url uri endpoint type kind length len count size
    limit policy field label env var ref arn ttl expiry expires expiration at time timeout hash
    digest fingerprint checksum sha algorithm alg method mode format pattern regex prefix suffix
    header param error message msg prompt hint placeholder title text class provider version
    stdin command cmd usage budget encoder hasher input column selector code rule rules
    hashing hashes encoding scheme cipher strength"""
)


def is_about(word: str) -> bool:
    return word in _ABOUT


def is_kind_of_key(before: str) -> bool:
    """Whether the text ends with a word such as the first of "API key"."""
    before = before.lower().replace("\\n", " ")
    last = re.search(r"([a-z]{3,12}) $", before) if " " in before[-2:] else None
    return bool(last and last[1] in _KEY_KINDS)


def _kind_of_word(word: str, before: str) -> Kind:
    if word in ("pass", "passe", "pwd", "pw") and before in _NO_CREDENTIAL:
        return Kind.NONE
    if (
        (before, word) == ("key", "material")
        or re.fullmatch(_PASSWORD, word)
        or word in _LATIN_PASSWORDS
    ):
        # Alone, these also mean a test's result or a folder.
        return Kind.KEY if word in ("pass", "passe", "clave") and not before else Kind.PASSWORD
    if before in _NO_CREDENTIAL:
        return Kind.NONE
    if re.fullmatch(_KEY, word) or (word in ("key", "keys") and before in _KEY_KINDS):
        return Kind.KEY
    return Kind.HINT if word in _HINT or word in ("secrets", "tokens") else Kind.NONE


@lru_cache(maxsize=8_192)
def judged(name: str) -> tuple[Kind, bool]:
    """Its kind, and whether it ends as the name of a credential does."""
    if not name.isascii():
        lowered = name.lower()
        if any(word in lowered for word in _OTHER_PASSWORDS):
            return Kind.PASSWORD, False
        if any(word in lowered for word in _OTHER_KEYS):
            return Kind.HINT, False
    words = [each.lower() for each in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
    best = Kind.NONE, False
    if "has" in words:
        return best
    for at, word in enumerate(words):
        after = words[at + 1 :]
        if _ABOUT.isdisjoint(after) and words[max(0, at - 2) : at] != ["public", "key"]:
            kind = _kind_of_word(word, words[at - 1] if at else "")
            if kind and (_WHICH.issuperset(after) or kind > Kind.HINT or name.isupper()):
                is_plain = _WHICH.issuperset(after) and _ACTIONS.isdisjoint(words[:at])
                best = max(best, (kind, is_plain))
    return best
