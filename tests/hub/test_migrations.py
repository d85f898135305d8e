from hashlib import sha256

from onward.hub.migrations import MIGRATIONS

RELEASED = ["3c978df50461cdec"]


def test_released_migrations_are_never_edited():
    found = [sha256(each.encode()).hexdigest()[:16] for each in MIGRATIONS]
    assert found[: len(RELEASED)] == RELEASED
